// How a field maps onto nodes and arrays. A small tensor has one node for each component. A large
// one is packed into a single node, with a leading axis over the components.
#pragma once

#include <pinion/array.hpp>
#include <pinion/field_type.hpp>
#include <vector>

namespace pinion {

/// Enough for a D3Q27 lattice.
constexpr std::int64_t most_unrolled_components = 32;

inline bool is_packed(const FieldType& type) {
  return type.components() > most_unrolled_components;
}
inline std::size_t plane_count(const FieldType& type) {
  return is_packed(type) ? 1 : static_cast<std::size_t>(type.components());
}
/// The shape of each of the field's nodes.
Shape plane_shape(const FieldType& type);

/// Refuses a type that no field can have.
void check_type(const FieldType& type);

/// Cuts a field's array into one array for each node.
std::vector<Array> split_planes(const Array& whole, const FieldType& type, Precision precision);
Array join_planes(std::vector<Array> planes, const FieldType& type);

}  // namespace pinion
