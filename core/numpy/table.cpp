#include "core/numpy/table.hpp"

namespace pinion {

template <>
bool Registry::Call::get(std::size_t position) const {
  return converted(position, to_number) != 0;
}

template <>
np::Axes Registry::Call::get(std::size_t position) const {
  return converted(position, np::to_axes);
}

template <>
std::optional<np::Type> Registry::Call::get(std::size_t position) const {
  if (values_[position]->is_none()) return std::nullopt;
  return converted(position, np::to_type);
}

template <>
std::optional<Operand> Registry::Call::get(std::size_t position) const {
  if (values_[position]->is_none()) return std::nullopt;
  return get<Field>(position);
}

template <>
std::vector<Field> Registry::Call::get(std::size_t position) const {
  return converted(position, [&](const Value& value) {
    std::vector<Field> fields;
    for (const Value& item : np::to_items(value)) fields.push_back(to_grid(item, context_.circuit));
    return fields;
  });
}

namespace np {

const Registry& table() {
  static const Registry all = [] {
    Registry registry;
    for (auto family : {register_making, register_ufuncs, register_reductions, register_scans,
                        register_views, register_moving, register_products, register_transforms}) {
      family(registry);
    }
    return registry;
  }();
  return all;
}

std::optional<Type> type_named_by(const Value& value) {
  std::string name = value.text() != nullptr ? *value.text() : "";
  if (value.function() != nullptr) name = value.function()->name;
  if (name.starts_with("np.")) name.erase(0, 3);
  if (name == "bool" || name == "bool_") return Type::boolean;
  if (name == "int" || name == "int32" || name == "int64") return Type::integer;
  if (name == "float" || name == "float32" || name == "float64") return Type::real;
  if (name == "complex" || name == "complex64" || name == "complex128") return Type::complex;
  return std::nullopt;
}

Type to_type(const Value& value) {
  if (const std::optional<Type> type = type_named_by(value)) return *type;
  reject("expected a dtype, but got {}; Pinion has bool, int, float and complex", value.describe());
}

Axes to_axes(const Value& value) { return value.is_none() ? Axes() : Axes(to_shape(value)); }

Value::List to_items(const Value& value) {
  if (value.field() == nullptr || value.field()->shape().empty()) return to_list(value);
  const std::int64_t length = value.field()->shape()[0];
  check_list_weight(100 * length);
  Value::List rows;
  for (std::int64_t row = 0; row < length; ++row) rows.push_back(indexed(value, {row}));
  return rows;
}

Indices to_indices(const Value& value, Circuit& circuit) {
  Indices indices;
  for (const Value& item : value.is(ContainerKind::tuple) ? *value.list() : Value::List{value}) {
    if (item.is_none()) {
      indices.emplace_back(newaxis);
    } else if (item.slice() != nullptr) {
      indices.push_back(*item.slice());
    } else if (item.field() != nullptr || item.list() != nullptr) {
      indices.emplace_back(to_grid(item, circuit));
    } else {
      indices.emplace_back(to_integer(item));
    }
  }
  return indices;
}

}  // namespace np
}  // namespace pinion
