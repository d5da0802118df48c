#include <fmt/ranges.h>

#include <functional>
#include <numeric>
#include <pinion/field_type.hpp>

namespace pinion {

std::int64_t element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
}

Shape FieldType::array_shape() const {
  Shape whole = shape;
  whole.insert(whole.end(), tensor.begin(), tensor.end());
  return whole;
}

std::string to_string(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

std::string to_string(Precision precision) { return precision == Precision::f32 ? "f32" : "f64"; }

std::string to_string(const FieldType& type) {
  if (type.element == Element::color) return "colour field " + to_string(type.shape);
  std::string point = "scalar";
  if (!type.tensor.empty()) {
    point = (type.tensor.size() == 1 ? "vector " : "matrix ") + to_string(type.tensor);
  }
  if (type.element == Element::complex) point = "complex " + point;
  return type.shape.empty() ? "0-D " + point : point + " field " + to_string(type.shape);
}

}  // namespace pinion
