// The table of NumPy's functions, from which models call them and the reference lists them.
#pragma once

#include "core/numpy/axes.hpp"
#include "core/operators/registry.hpp"

namespace pinion {

// The further types that the arguments of NumPy's functions may have.
template <>
bool Registry::Call::get(std::size_t position) const;
template <>
np::Axes Registry::Call::get(std::size_t position) const;
template <>
std::optional<np::Type> Registry::Call::get(std::size_t position) const;
template <>
std::optional<Operand> Registry::Call::get(std::size_t position) const;
template <>
std::vector<Field> Registry::Call::get(std::size_t position) const;

namespace np {

/// Returns the table. Each name starts with "np.".
const Registry& table();

/// Takes a type such as `float` or `np.int32`, or its name.
std::optional<Type> type_named_by(const Value& value);
/// Does the same, and refuses any other value.
Type to_type(const Value& value);
/// Takes None, one axis, or a list of them.
Axes to_axes(const Value& value);
/// Takes a list, or a field as the list of its rows.
Value::List to_items(const Value& value);
/// Takes what stands in the brackets of `x[...]`.
Indices to_indices(const Value& value, Circuit& circuit);
/// Returns `array[indices]`, which is a view unless the index has arrays or picks one number.
Value indexed(const Value& array, const Indices& indices);

// Each file of functions defines one of these, which `table` calls.
void register_making(Registry& registry);
void register_ufuncs(Registry& registry);
void register_reductions(Registry& registry);
void register_scans(Registry& registry);
void register_views(Registry& registry);
void register_moving(Registry& registry);
void register_products(Registry& registry);
void register_transforms(Registry& registry);

}  // namespace np
}  // namespace pinion
