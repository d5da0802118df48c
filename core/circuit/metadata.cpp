// The declarations of a circuit's axes, clock and units.
#include <cmath>
#include <pinion/metadata.hpp>

#include "core/circuit/building.hpp"

namespace pinion {
namespace {

using detail::CircuitData;

std::vector<std::string> names_of(const std::vector<Metadata::Axis>& axes) {
  std::vector<std::string> names;
  for (const Metadata::Axis& axis : axes) names.push_back(axis.name);
  return names;
}

/// Returns the declared axes if their lengths are this shape, and otherwise an empty name for each.
std::vector<std::string> default_axes(const Metadata& declared, const Shape& shape) {
  const auto length = [](const Metadata::Axis& axis) { return std::ssize(axis.values); };
  if (std::ranges::equal(declared.axes, shape, {}, length)) return names_of(declared.axes);
  return std::vector<std::string>(shape.size());
}

void check_axes(const Metadata& declared, const std::vector<std::string>& axes,
                const Shape& shape) {
  if (axes.size() != shape.size()) {
    reject("the field has the shape {}, so it takes {}, but got {}", to_string(shape),
           shape.size() == 1 ? "1 axis" : fmt::format("{} axes", shape.size()), axes.size());
  }
  for (std::size_t k = 0; k < axes.size(); ++k) {
    if (axes[k].empty()) continue;
    const Metadata::Axis* axis = declared.find_axis(axes[k]);
    if (axis == nullptr)
      reject("there is no axis called '{}'{}", axes[k],
             suggestion(axes[k], names_of(declared.axes)));
    if (std::ssize(axis->values) != shape[k]) {
      reject("the axis '{}' has {}, but axis {} of the field has {}", axes[k],
             counted(std::ssize(axis->values), "point"), k, shape[k]);
    }
    if (std::ranges::count(axes, axes[k]) > 1) reject("the axis '{}' is given twice", axes[k]);
  }
}

void refuse_ensemble(const CircuitData& circuit) {
  if (circuit.ensemble)
    reject("this circuit is an ensemble; declare its axes, clock and units before making it one");
}

}  // namespace

const Metadata::Axis* Metadata::find_axis(const std::string& name) const {
  const auto found = std::ranges::find(axes, name, &Axis::name);
  return found == axes.end() ? nullptr : &*found;
}

Field Circuit::axis(const std::string& name, const Field& values, const std::string& units) {
  refuse_ensemble(*data_);
  Field field = detail::as_field(values, data_);
  if (field.shape().size() != 1 || field.type() != FieldType{field.shape()}) {
    reject("an axis takes a real number for each position along one axis, but got a {}",
           to_string(field.type()));
  }
  const std::optional<Array> known = detail::known_values(field, std::int64_t{1} << 28);
  if (!known)
    reject("the axis '{}' must be constant, so it can use consts, but no param, state or time",
           name);
  std::vector<double> numbers = known->to_vector();
  if (!std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); }))
    reject("the axis '{}' has a value that is not finite", name);
  if (name == Metadata::member_axis || data_->metadata.find_axis(name) != nullptr)
    reject("'{}' is already an axis; choose another name", name);
  probe(name, field);
  data_->metadata.axes.push_back({name, std::move(numbers), units});
  data_->metadata.fields[name] = {{name}, units};
  return field;
}

Field Circuit::clock(const std::string& name, const Field& value, const std::string& units) {
  refuse_ensemble(*data_);
  Field field = detail::as_field(value, data_);
  if (data_->metadata.clock)
    reject("there can be only one clock, and that is '{}'", data_->metadata.clock->name);
  if (field.type() != FieldType{})
    reject("a clock is one real number, but got a {}", to_string(field.type()));
  if (!data_->graph[detail::planes_of(field)[0]].varies())
    reject("the clock '{}' never changes; compute it from time() or from a state", name);
  probe(name, field);
  data_->metadata.clock = {name, units};
  data_->metadata.fields[name].units = units;
  return field;
}

void Circuit::describe(const std::string& name, const FieldMetadata& metadata) {
  refuse_ensemble(*data_);
  Metadata& declared = data_->metadata;
  const Shape shape = find(name).shape();
  const bool is_axis = declared.find_axis(name) != nullptr;
  if ((is_axis || (declared.clock && declared.clock->name == name)) &&
      !(metadata.axes.empty() && metadata.units.empty())) {
    reject("'{}' is {}, which gets its units where it is declared; describe only its long_name",
           name, is_axis ? "an axis" : "the clock");
  }
  if (!metadata.axes.empty())
    with_context("cannot describe '" + name + "'",
                 [&] { check_axes(declared, metadata.axes, shape); });
  FieldMetadata& own = declared.fields[name];
  if (!metadata.axes.empty()) own.axes = metadata.axes;
  if (!metadata.units.empty()) own.units = metadata.units;
  if (!metadata.long_name.empty()) own.long_name = metadata.long_name;
}

Metadata Circuit::metadata() const {
  Metadata all = data_->metadata;
  const auto complete = [&](const FieldInfo& field) {
    // A field that was added to an ensemble may have any shape.
    const bool has_members = data_->ensemble && !data_->ensemble->shared.contains(field.name) &&
                             !field.type.shape.empty() &&
                             field.type.shape[0] == data_->ensemble->members;
    const Shape shape(field.type.shape.begin() + (has_members ? 1 : 0), field.type.shape.end());
    std::vector<std::string>& axes = all.fields[field.name].axes;
    if (axes.empty()) axes = default_axes(all, shape);
    if (has_members) axes.insert(axes.begin(), Metadata::member_axis);
  };
  std::ranges::for_each(fields(), complete);
  for (const auto& [name, label] : data_->labels) {
    if (!data_->declaration_named.contains(name)) complete(label.info);
  }
  return all;
}

}  // namespace pinion
