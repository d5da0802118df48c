#include "apps/serve/selection.hpp"

#include <algorithm>

#include "apps/serve/http.hpp"
#include "apps/serve/text.hpp"

namespace pinion::serve {
namespace {

struct AxisPart {
  std::int64_t first;
  std::int64_t count;
  std::int64_t stride;
  bool is_kept;
};

AxisPart parse_axis(std::string_view text, std::int64_t length) {
  const std::vector<std::string_view> parts = split(text, ':');
  const auto number = [&](std::size_t index, std::int64_t fallback) {
    if (index >= parts.size() || (parts.size() > 1 && parts[index].empty())) return fallback;
    const auto value = to_number<std::int64_t>(parts[index]);
    if (!value || parts.size() > 3)
      refuse("an index is a number or START:STOP:STEP for each axis, but got '{}'", text);
    return *value;
  };
  const auto position = [&](std::int64_t value) {
    return std::clamp<std::int64_t>(value < 0 ? value + length : value, 0, length);
  };

  const std::int64_t start = number(0, 0);
  if (parts.size() == 1) {
    if (start < -length || start >= length)
      refuse("the index {} is outside an axis of {} points", start, length);
    return {position(start), 1, 1, false};
  }
  const std::int64_t extent = position(number(1, length)) - position(start);
  const std::int64_t stride = std::min(number(2, 1), length);
  if (stride < 1) refuse("the step of an index must be 1 or more, but got '{}'", text);
  if (extent < 1) refuse("the index '{}' picks nothing from an axis of {} points", text, length);
  return {position(start), (extent - 1) / stride + 1, stride, true};
}

}  // namespace

Selection::Selection(const FieldInfo& field, std::string_view index)
    : window_{field.name, {}, {}, {}}, type_{{}, field.type.tensor, field.type.element} {
  const Shape& shape = field.type.shape;
  std::vector<std::string_view> texts;
  if (!index.empty()) texts = split(index, ',');
  if (texts.size() > shape.size()) {
    refuse("the index '{}' has too many axes for '{}', a {}", index, field.name,
           to_string(field.type));
  }
  texts.resize(shape.size(), ":");
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const AxisPart part = parse_axis(texts[axis], shape[axis]);
    window_.origin.push_back(part.first);
    window_.counts.push_back(part.count);
    window_.strides.push_back(part.stride);
    if (part.is_kept) type_.shape.push_back(part.count);
  }
  if (window_.counts == shape) window_ = {field.name, {}, {}, {}};
}

std::shared_ptr<const Array> Selection::reshaped(std::shared_ptr<const Array> values) const {
  if (values->shape() == type_.array_shape()) return values;
  Array copy = Array::zeros(type_.array_shape(), values->precision(), type_.element);
  std::ranges::copy(values->bytes(), copy.bytes().begin());
  return std::make_shared<const Array>(std::move(copy));
}

RealSpan parse_reals(std::string_view text, std::int64_t count) {
  const AxisPart part = parse_axis(text.empty() ? ":" : text, count);
  if (part.stride > 1) refuse("the reals are a number or START:STOP, but got '{}'", text);
  return {part.first, part.count};
}

}  // namespace pinion::serve
