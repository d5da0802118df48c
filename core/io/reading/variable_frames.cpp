#include "core/io/reading/variable_frames.hpp"

#include <algorithm>

#include "core/fields/encoding.hpp"
#include "core/io/variables/chunks.hpp"
#include "core/io/variables/memory_variable.hpp"
#include "core/io/variables/sliced_variable.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

/// Reads frames from a variable. In column-major order each frame is spread over the whole file,
/// so there it reads many at once.
class FrameBatches {
 public:
  explicit FrameBatches(std::shared_ptr<const Variable> variable)
      : variable_(std::move(variable)), shape_(variable_->shape()) {}

  Loaded get(std::int64_t frame) {
    const Shape each(shape_.begin() + 1, shape_.end());
    Box box{Shape(shape_.size()), joined({1}, each)};
    const Variable* source = variable_.get();
    if (variable_->is_column_major()) {
      constexpr double most_numbers = 1 << 25;
      const auto length =
          static_cast<std::int64_t>(std::max(most_numbers / claimed_count(each), 1.0));
      if (!batch_ || frame / length * length != first_) {
        batch_.reset();
        first_ = frame / length * length;
        Box many = box;
        many.first[0] = first_;
        many.counts[0] = std::min(length, shape_[0] - first_);
        batch_.emplace(variable_->read(many), Origin::numbers);
      }
      source = &*batch_;
    }
    box.first[0] = frame - first_;
    return {with_shape(source->read(box), each), variable_->origin()};
  }

 private:
  std::shared_ptr<const Variable> variable_;
  Shape shape_;
  std::optional<MemoryVariable> batch_;
  std::int64_t first_ = 0;
};

std::size_t picture_axes(Origin origin) {
  return origin == Origin::color_image ? 3 : origin == Origin::grey_image ? 2 : 0;
}

}  // namespace

void expect_stack(const Shape& shape, const FieldType& type) {
  const Shape each = type.array_shape();
  if (!shape.empty() && shape == joined({shape[0]}, each)) return;
  reject("a {} takes an array of shape [frames{}{}], but this one has {}", to_string(type),
         each.empty() ? "" : ", ", fmt::join(each, ", "), to_string(shape));
}

Array frame_for(Loaded loaded, const FieldType& type) {
  const bool wants_grey = loaded.origin == Origin::color_image &&
                          loaded.values.shape() == joined(type.shape, {3}) && type.tensor.empty();
  Array values = wants_grey ? luminance_of(loaded.values) : fitted(std::move(loaded), type);
  expect_array("the sensor", type, values);
  return values;
}

bool is_stack_for(const Variable& variable, const FieldType& type) {
  const Shape shape = variable.shape();
  if (const std::size_t axes = picture_axes(variable.origin())) return shape.size() == axes + 1;
  return !shape.empty() && fits_without_extra_axes({shape.begin() + 1, shape.end()}, type);
}

FrameSet frames_in(std::shared_ptr<const Variable> variable, const FieldType& type,
                   bool allows_one_frame) {
  const Shape shape = variable->shape();
  // MATLAB gives every array two axes or more, so a series of numbers may be a row.
  if (variable->is_column_major() && type.array_shape().empty() && shape.size() == 2 &&
      shape[0] == 1)
    variable = sliced(variable, {{.is_dropped = true}, {.count = shape[1]}});
  if (!is_stack_for(*variable, type)) {
    const bool is_picture = !shape.empty() && picture_axes(variable->origin()) == shape.size();
    if (!is_picture && !(allows_one_frame && shape == type.array_shape()))
      expect_stack(shape, type);
    return {1, [=](std::int64_t /*frame*/) {
              return frame_for({variable->read({Shape(shape.size()), shape}), variable->origin()},
                               type);
            }};
  }
  const auto batches = std::make_shared<FrameBatches>(variable);
  return {variable->shape()[0],
          [=](std::int64_t frame) { return frame_for(batches->get(frame), type); }};
}

}  // namespace pinion::io
