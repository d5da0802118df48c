#include "core/fields/planes.hpp"

#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"

namespace pinion {
namespace {

/// Calls `visit(element of a plane, position among the reals of the whole)` for every real.
template <class Real, class Planes, class Visit>
void for_each_real(Planes& planes, const FieldType& type, const Visit& visit) {
  const auto points = static_cast<std::size_t>(type.points());
  const auto components = static_cast<std::size_t>(type.components());
  const std::size_t parts = parts_of(type.element);
  std::vector<Real*> starts;
  for (std::size_t k = 0; k < components; ++k) {
    for (std::size_t part = 0; part < parts; ++part) {
      auto& plane = planes[is_packed(type) ? part : part * components + k];
      starts.push_back(reinterpret_cast<Real*>(plane.bytes().data()) +
                       (is_packed(type) ? k * points : 0));
    }
  }
  for (std::size_t point = 0, position = 0; point < points; ++point) {
    for (Real* start : starts) visit(start[point], position++);
  }
}

template <class Real>
void split_into(std::vector<Array>& planes, const ConstView& whole) {
  const bool is_color = whole.type().element == Element::color;
  with_decoder<Real>(whole, [&](const auto& decode) {
    for_each_real<Real>(planes, whole.type(), [&](Real& element, std::size_t position) {
      element = is_color ? to_byte(255 * decode(position)) / Real{255} : decode(position);
    });
  });
}

template <class Real>
void join_from(const std::vector<Array>& planes, const View& whole) {
  with_encoder(whole, [&](const auto& encode) {
    for_each_real<const Real>(planes, whole.type(), [&](Real element, std::size_t position) {
      encode(position, element);
    });
  });
}

}  // namespace

Shape plane_shape(const FieldType& type) {
  return is_packed(type) ? joined({type.components()}, type.shape) : type.shape;
}

void check_type(const FieldType& type) {
  if (type.shape.size() > max_axes) {
    reject("a field has at most {} axes, but the shape is {}", max_axes, to_string(type.shape));
  }
  if (type.tensor.size() > 2) {
    reject("a tensor has at most 2 axes, but the shape is {}", to_string(type.tensor));
  }
  if (type.element == Element::color && (type.shape.size() != 2 || type.tensor != Shape{3})) {
    reject("a colour field has 2 axes and 3 components, but this would be a {}",
           to_string(FieldType{type.shape, type.tensor}));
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

FieldType type_of_array(const Shape& whole, bool is_complex, int tensor_axes) {
  if (tensor_axes < 0 || tensor_axes > std::ssize(whole)) {
    reject("tensor_axes must be between 0 and {} for an array of shape {}, but got {}",
           whole.size(), to_string(whole), tensor_axes);
  }
  FieldType type{Shape(whole.begin(), whole.end() - tensor_axes),
                 Shape(whole.end() - tensor_axes, whole.end()),
                 is_complex ? Element::complex : Element::real};
  check_type(type);
  return type;
}

std::vector<Array> split_planes(const ConstView& whole, Precision precision) {
  std::vector<Array> planes;
  while (planes.size() < plane_count(whole.type()))
    planes.push_back(Array::zeros(plane_shape(whole.type()), precision));
  (precision == Precision::f32 ? split_into<float> : split_into<double>)(planes, whole);
  return planes;
}

std::vector<Array> split_planes(const Array& whole, const FieldType& type, Precision precision) {
  if (type.element == Element::complex && !whole.is_complex())
    return split_planes(whole.to_complex(), type, precision);
  return split_planes(view_of(whole, type), precision);
}

void join_planes(const std::vector<Array>& planes, const View& whole) {
  (planes[0].precision() == Precision::f32 ? join_from<float> : join_from<double>)(planes, whole);
}

Array join_planes(std::vector<Array> planes, const FieldType& type) {
  if (type.tensor.empty() && planes.size() == 1) return std::move(planes[0]);
  Array whole = Array::zeros(type.array_shape(), planes[0].precision(), type.element);
  join_planes(planes, view_of(whole, type));
  return whole;
}

Array repeated(const Array& value, const FieldType& type) {
  Array all = Array::zeros(type.array_shape(), value.precision(), type.element);
  for (std::size_t at = 0; at < all.bytes().size(); at += value.bytes().size())
    std::ranges::copy(value.bytes(), all.bytes().subspan(at).begin());
  return all;
}

}  // namespace pinion
