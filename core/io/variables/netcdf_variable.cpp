#include "core/io/variables/netcdf_variable.hpp"

#include <netcdf.h>

#include <algorithm>
#include <array>

#include "core/io/hdf5/hdf5_api.hpp"
#include "core/io/variables/cf_variable.hpp"
#include "core/io/variables/chunks.hpp"
#include "core/io/variables/netcdf_header.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

using NetcdfName = std::array<char, NC_MAX_NAME + 1>;

void check_netcdf(int status) {
  if (status != NC_NOERR) reject("{}", nc_strerror(status));
}

StoredType type_in_netcdf(int file, nc_type type) {
  std::size_t bytes = 0;
  check_netcdf(nc_inq_type(file, type, nullptr, &bytes));
  if (type == NC_CHAR) return {StoredType::other, bytes};
  if (type == NC_FLOAT || type == NC_DOUBLE) return {StoredType::real, bytes};
  const bool is_signed = type <= NC_INT || type == NC_INT64;
  return {is_signed ? StoredType::signed_integer : StoredType::unsigned_integer, bytes};
}

class NetcdfArray final : public FileArray {
 public:
  NetcdfArray(int file, int number, std::string name)
      : file_(file), number_(number), name_(std::move(name)) {
    const hdf5::Entry entry;
    nc_type type = NC_NAT;
    int rank = 0;
    std::array<int, NC_MAX_VAR_DIMS> dimensions{};
    check_netcdf(nc_inq_var(file_, number_, nullptr, &type, &rank, dimensions.data(), nullptr));
    type_ = type_in_netcdf(file_, type);
    for (const int dimension : std::span(dimensions).first(rank)) {
      NetcdfName label{};
      std::size_t length = 0;
      check_netcdf(nc_inq_dim(file_, dimension, label.data(), &length));
      dimensions_.emplace_back(label.data());
      shape_.push_back(static_cast<std::int64_t>(length));
    }
  }

  Shape shape() const override {
    if (claimed_count(shape_) == 0) reject("the variable {} has no elements", name_);
    return shape_;
  }
  StoredType type() const override { return type_; }
  Convention convention() const override { return Convention::netcdf; }
  std::vector<std::string> dimensions() const override { return dimensions_; }

  std::optional<Attribute> attribute(const std::string& name) const override {
    const hdf5::Entry entry;
    nc_type type = NC_NAT;
    std::size_t count = 0;
    if (nc_inq_att(file_, number_, name.c_str(), &type, &count) != NC_NOERR) return std::nullopt;
    Attribute found{.type = type_in_netcdf(file_, type)};
    if (type == NC_CHAR) {
      found.text.resize(count);
      check_netcdf(nc_get_att_text(file_, number_, name.c_str(), found.text.data()));
      found.text.resize(std::min(found.text.find('\0'), count));
    } else {
      found.numbers.resize(count);
      check_netcdf(nc_get_att_double(file_, number_, name.c_str(), found.numbers.data()));
    }
    return found;
  }

  Array read(const Box& box) const override {
    if (type_.kind == StoredType::other)
      reject("the variable {} holds text, and not numbers", name_);
    const bool is_single = type_ == StoredType{StoredType::real, 4};
    Array values =
        zeros_like(Array::zeros({}, is_single ? Precision::f32 : Precision::f64), box.counts);
    const std::vector<std::size_t> first(box.first.begin(), box.first.end());
    const std::vector<std::size_t> counts(box.counts.begin(), box.counts.end());
    const hdf5::Entry entry;
    check_netcdf(
        is_single ? nc_get_vara(file_, number_, first.data(), counts.data(), values.bytes().data())
                  : nc_get_vara_double(file_, number_, first.data(), counts.data(),
                                       reinterpret_cast<double*>(values.bytes().data())));
    return values;
  }

 private:
  int file_;
  int number_;
  std::string name_;
  StoredType type_;
  Shape shape_;
  std::vector<std::string> dimensions_;
};

class NetcdfStore final : public ArrayStore {
 public:
  explicit NetcdfStore(const std::filesystem::path& path) {
    const InputFile file(path);
    check_netcdf_header(file);
    // The library takes some names for URLs, and rewrites others, so it never sees the user's.
    const std::string name = fmt::format("/proc/self/fd/{}", file.descriptor());
    const hdf5::Entry entry;
    check_netcdf(nc_open(name.c_str(), NC_NOWRITE, &file_));
    NetcdfName label{};
    while (nc_inq_varname(file_, static_cast<int>(names_.size()), label.data()) == NC_NOERR)
      names_.emplace_back(label.data());
  }

  ~NetcdfStore() override {
    const hdf5::Entry entry;
    nc_close(file_);
  }
  NetcdfStore(const NetcdfStore&) = delete;
  NetcdfStore& operator=(const NetcdfStore&) = delete;

  std::vector<std::string> paths() const override { return names_; }
  std::unique_ptr<FileArray> open(const std::string& path) const override {
    return std::make_unique<NetcdfArray>(file_, std::ranges::find(names_, path) - names_.begin(),
                                         path);
  }

  bool is_bare_dimension(const std::string& name) const {
    const hdf5::Entry entry;
    int dimension = 0;
    return std::ranges::count(names_, name) == 0 &&
           nc_inq_dimid(file_, name.c_str(), &dimension) == NC_NOERR;
  }

 private:
  int file_ = -1;
  /// The variables' names, by their numbers.
  std::vector<std::string> names_;
};

}  // namespace

bool is_classic_netcdf(std::string_view head) {
  return head.starts_with("CDF\1") || head.starts_with("CDF\2") || head.starts_with("CDF\5");
}

std::unique_ptr<Variable> open_classic_netcdf(const std::filesystem::path& path,
                                              const std::string& name) {
  const auto store = std::make_shared<const NetcdfStore>(path);
  if (store->is_bare_dimension(name))
    reject("{} is a dimension without values, and no variable", name);
  return open_cf_variable(store, choose_variable(*store, name, "variable"));
}

}  // namespace pinion::io
