#include "core/io/variables/netcdf_header.hpp"

#include <netcdf.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

/// Walks the header of CDF-1, CDF-2 or CDF-5. Sizes are doubles, which cannot overflow.
class NetcdfHeader {
 public:
  explicit NetcdfHeader(const InputFile& file) : file_(file) {}

  void check() {
    version_ = number(4) & 0xFF;
    const auto records = static_cast<double>(count());
    for (std::uint64_t left = list(dimension_tag); left > 0; --left) {
      skip_name();
      lengths_.push_back(static_cast<double>(count()));
    }
    skip_attributes();
    for (std::uint64_t left = list(variable_tag); left > 0; --left) take_variable();

    // The parts of a record are padded, unless there is only one.
    double record_bytes = 0;
    for (const Extent& part : record_parts_)
      record_bytes += record_parts_.size() == 1 ? part.bytes : padded(part.bytes);
    for (const Extent& part : record_parts_) {
      if (records > 0)
        end_ = std::max(end_, part.begin + (records - 1) * record_bytes + part.bytes);
    }
    if (end_ > static_cast<double>(file_.size())) {
      reject("it is cut short or damaged: its header describes {:.0f} bytes, but it has {}", end_,
             file_.size());
    }
  }

 private:
  struct Extent {
    double begin;
    double bytes;
  };

  static constexpr std::uint64_t dimension_tag = 10;
  static constexpr std::uint64_t variable_tag = 11;
  static constexpr std::uint64_t attribute_tag = 12;

  static double padded(double bytes) { return 4 * std::ceil(bytes / 4); }

  void expect(bool is_sound) const {
    if (!is_sound) reject("its NetCDF header is damaged before byte {}", at_);
  }

  std::uint64_t number(std::size_t bytes) {
    const Buffer stored = file_.read(at_, bytes);
    at_ += bytes;
    std::uint64_t value = 0;
    for (const char byte : stored.view()) value = value << 8 | static_cast<unsigned char>(byte);
    return value;
  }

  std::uint64_t count() {
    const std::uint64_t value = number(version_ == 5 ? 8 : 4);
    expect(value >> 62 == 0);
    return value;
  }

  /// Returns the length of a list. An empty one may lack its tag.
  std::uint64_t list(std::uint64_t tag) {
    const std::uint64_t found = number(4);
    const std::uint64_t length = count();
    expect(found == tag || (found == 0 && length == 0));
    return length;
  }

  void skip(double bytes) {
    constexpr double longest = 1 << 30;
    expect(bytes <= longest);
    at_ += static_cast<std::uint64_t>(padded(bytes));
  }

  void skip_name() {
    const std::uint64_t length = count();
    expect(length > 0 && length <= NC_MAX_NAME);
    skip(static_cast<double>(length));
  }

  double type_bytes() {
    constexpr std::array<double, 11> sizes{1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    const std::uint64_t type = number(4);
    expect(type >= NC_BYTE && type <= (version_ == 5 ? NC_UINT64 : NC_DOUBLE));
    return sizes[type - NC_BYTE];
  }

  void skip_attributes() {
    for (std::uint64_t left = list(attribute_tag); left > 0; --left) {
      skip_name();
      const double each = type_bytes();
      skip(each * static_cast<double>(count()));
    }
  }

  void take_variable() {
    skip_name();
    const std::uint64_t rank = count();
    expect(rank <= NC_MAX_VAR_DIMS);
    bool has_records = false;
    double elements = 1;
    for (std::uint64_t axis = 0; axis < rank; ++axis) {
      const std::uint64_t dimension = count();
      // The length 0 marks the dimension of the records, which can only be the first.
      expect(dimension < lengths_.size() && (lengths_[dimension] > 0 || axis == 0));
      has_records = has_records || lengths_[dimension] == 0;
      elements *= std::max(lengths_[dimension], 1.0);
    }
    skip_attributes();
    const double bytes = elements * type_bytes();
    expect(bytes < 0x1p62);
    // The stored size is skipped, because it overflows for large variables.
    number(version_ == 5 ? 8 : 4);
    const auto begin = static_cast<double>(number(version_ == 1 ? 4 : 8));
    if (has_records) {
      record_parts_.push_back({begin, bytes});
    } else {
      end_ = std::max(end_, begin + bytes);
    }
  }

  const InputFile& file_;
  std::uint64_t at_ = 0;
  std::uint64_t version_ = 1;
  std::vector<double> lengths_;
  std::vector<Extent> record_parts_;
  /// Where the data end.
  double end_ = 0;
};

}  // namespace

void check_netcdf_header(const InputFile& file) { NetcdfHeader(file).check(); }

}  // namespace pinion::io
