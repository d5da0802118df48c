#include "core/planes.hpp"

#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"

namespace pinion {
namespace {

/// Calls `visit(plane, position in the plane, position in the whole)` for every element.
template <class Visit>
void for_each_element(const FieldType& type, const Visit& visit) {
  const auto points = static_cast<std::size_t>(type.points());
  const auto components = static_cast<std::size_t>(type.components());
  const bool packed = is_packed(type);
  for (std::size_t point = 0; point < points; ++point) {
    for (std::size_t k = 0; k < components; ++k) {
      visit(packed ? 0 : k, packed ? k * points + point : point, point * components + k);
    }
  }
}

}  // namespace

Shape plane_shape(const FieldType& type) {
  return is_packed(type) ? joined({type.components()}, type.shape) : type.shape;
}

void check_type(const FieldType& type) {
  if (type.shape.size() > 3) {
    reject("a field has at most 3 axes, but the shape is {}", to_string(type.shape));
  }
  if (type.tensor.size() > 2) {
    reject("a tensor has at most 2 axes, but the shape is {}", to_string(type.tensor));
  }
  double elements = 1;
  for (std::int64_t length : type.array_shape()) {
    if (length < 1) reject("every axis needs a length of 1 or more; got a {}", to_string(type));
    elements *= static_cast<double>(length);
  }
  if (elements > 0x1p48) {
    reject("a {} needs {}, more than any device has", to_string(type), format_bytes(4 * elements));
  }
}

std::vector<Array> split_planes(const Array& whole, const FieldType& type, Precision precision) {
  if (whole.shape() != type.array_shape()) {
    reject("a {} takes an array of shape {}, but got {}", to_string(type),
           to_string(type.array_shape()), to_string(whole.shape()));
  }
  if (type.tensor.empty() && whole.precision() == precision) return {whole};
  std::vector<Array> planes;
  while (planes.size() < plane_count(type)) {
    planes.push_back(Array::zeros(plane_shape(type), precision));
  }
  for_each_element(type, [&](std::size_t plane, std::size_t inside, std::size_t position) {
    planes[plane].set(inside, whole[position]);
  });
  return planes;
}

Array join_planes(std::vector<Array> planes, const FieldType& type) {
  if (type.tensor.empty()) return std::move(planes[0]);
  Array whole = Array::zeros(type.array_shape(), planes[0].precision());
  for_each_element(type, [&](std::size_t plane, std::size_t inside, std::size_t position) {
    whole.set(position, planes[plane][inside]);
  });
  return whole;
}

}  // namespace pinion
