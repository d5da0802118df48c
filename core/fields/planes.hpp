// How a field maps onto nodes and arrays. A small tensor has one node for each component. A large
// one is packed into a single node, with a leading axis over the components. A complex field has
// the nodes of its real part, and then those of its imaginary part.
#pragma once

#include <vector>

#include "core/fields/encoding.hpp"

namespace pinion {

constexpr std::size_t max_axes = 6;

/// The largest tensor that has a node for each component. It is enough for a D3Q27 lattice.
constexpr std::int64_t max_unrolled_components = 32;

inline bool is_packed(const FieldType& type) { return type.components() > max_unrolled_components; }
inline std::size_t plane_count(const FieldType& type) {
  return parts_of(type.element) * (is_packed(type) ? 1 : type.components());
}
/// Returns the shape of each of the field's nodes.
Shape plane_shape(const FieldType& type);

/// Throws an InputError for a type that no field can have.
void check_type(const FieldType& type);

/// Returns the type of a field whose array has this shape, and checks it.
FieldType type_of_array(const Shape& whole, bool is_complex, int tensor_axes);

/// Returns an array of a type that has one more axis in front, with `value` at each position there.
Array repeated(const Array& value, const FieldType& type);

/// Cuts a field's values into one real array for each node. Colours are rounded to 8 bits.
std::vector<Array> split_planes(const ConstView& whole, Precision precision);
/// Splits an array in the same way. The array must be one that `expect_array` accepts.
std::vector<Array> split_planes(const Array& whole, const FieldType& type, Precision precision);

/// Joins planes into a field's values. This is the inverse of `split_planes`.
void join_planes(const std::vector<Array>& planes, const View& whole);
Array join_planes(std::vector<Array> planes, const FieldType& type);

}  // namespace pinion
