#include "core/io/variables/binary_variable.hpp"

#include <algorithm>

#include "core/io/base/input_file.hpp"
#include "core/io/variables/chunks.hpp"
#include "core/io/variables/column_major.hpp"
#include "core/support/arithmetic.hpp"

namespace pinion::io {
namespace {

/// An array in C order.
class BinaryVariable final : public Variable {
 public:
  BinaryVariable(const std::filesystem::path& path, std::uint64_t offset, NpyLayout layout)
      : file_(path), offset_(offset), layout_(std::move(layout)) {
    layout_.expect_data(file_.size() - std::min(offset_, file_.size()));
  }

  Shape shape() const override { return layout_.shape; }
  Origin origin() const override { return layout_.is_bytes() ? Origin::bytes : Origin::numbers; }

  Array read(const Box& box) const override {
    const std::size_t each = NpyLayout{layout_.type, false, {}}.data_bytes();
    const Array one = decode_npy_data({layout_.type, false, {}}, std::string(each, '\0'));
    Array values = zeros_like(one, box.counts);

    // The box is read in runs: its part of one axis, with the whole of all later axes.
    Shape runs = box.counts;
    std::int64_t length = 1;
    for (std::size_t axis = runs.size(); axis-- > 0;) {
      length *= std::exchange(runs[axis], 1);
      if (box.counts[axis] != layout_.shape[axis]) break;
    }
    const Shape strides = strides_in_c_order(layout_.shape);
    std::byte* target = values.bytes().data();
    Shape position(runs.size());
    do {
      std::int64_t start = 0;
      for (std::size_t axis = 0; axis < runs.size(); ++axis)
        start += (box.first[axis] + position[axis]) * strides[axis];
      constexpr std::int64_t most_at_once = 1 << 18;
      for (std::int64_t done = 0; done < length; done += most_at_once) {
        const std::int64_t count = std::min(length - done, most_at_once);
        const Buffer bytes = file_.read(offset_ + (start + done) * each, count * each);
        const Array part = decode_npy_data({layout_.type, false, {count}}, bytes.view());
        target = std::ranges::copy(part.bytes(), target).out;
      }
    } while (next_position(position, runs));
    return values;
  }

 private:
  InputFile file_;
  std::uint64_t offset_;
  NpyLayout layout_;
};

}  // namespace

std::unique_ptr<Variable> open_binary(const std::filesystem::path& path, std::uint64_t offset,
                                      NpyLayout layout) {
  if (!layout.fortran_order) return std::make_unique<BinaryVariable>(path, offset, layout);
  std::ranges::reverse(layout.shape);
  auto stored = std::make_unique<BinaryVariable>(path, offset, layout);
  const Origin origin = stored->origin();
  return column_major(std::move(stored), origin);
}

std::unique_ptr<Variable> open_npy(const std::filesystem::path& path) {
  const InputFile file(path);
  const auto start = [&](std::uint64_t count) {
    return file.read(0, std::min(count, file.size()));
  };
  const std::size_t header_bytes = npy_header_bytes(start(npy_prefix_bytes).view());
  return open_binary(path, header_bytes, parse_npy_header(start(header_bytes).view()));
}

}  // namespace pinion::io
