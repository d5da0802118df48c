#include "core/language/descriptions.hpp"

#include "core/circuit/building.hpp"

namespace pinion::language {

Value Descriptions::add_name(const std::string& name, const Value& value) {
  const std::string* earlier = name_of(value);
  if (value.array() == nullptr || (earlier != nullptr && *earlier == name)) return value;
  Value own = earlier != nullptr ? Value(ArrayRef(*value.array())) : value;
  names_.emplace_back(name, own);
  const auto is_its = [&](const Pending& pending) { return pending.field.is_same(own); };
  for (const Pending& pending : pending_) {
    if (is_its(pending))
      with_context(pending.place, [&] { circuit_.describe(name, pending.metadata); });
  }
  std::erase_if(pending_, is_its);
  return own;
}

const std::string* Descriptions::name_of(const Value& value) const {
  const auto found =
      std::ranges::find_if(names_, [&](const auto& named) { return named.second.is_same(value); });
  return found == names_.end() ? nullptr : &found->first;
}

std::string Descriptions::axis_name(const Value& axis) const {
  if (axis.is_none()) return {};
  if (axis.text() != nullptr) return *axis.text();
  const std::string* name = name_of(axis);
  if (name == nullptr || detail::Access::data(circuit_)->metadata.find_axis(*name) == nullptr) {
    reject(
        "each of `axes` is None, or an axis that was declared as in axis x = np.linspace(0, 1, n), "
        "but got {}",
        axis.describe());
  }
  return *name;
}

void Descriptions::describe(const Arguments& arguments, const std::string& place) {
  const std::vector<const Value*> given =
      bind_arguments("describe", {"field", "axes", "units", "long_name"}, 1, arguments);
  const Value& field = *given[0];
  if (field.array() == nullptr)
    reject("describe takes a param, state, sensor or probe, but got {}", field.describe());
  const auto is_given = [&](std::size_t k) { return given[k] != nullptr && !given[k]->is_none(); };
  FieldMetadata metadata{.units = is_given(2) ? to_text(*given[2]) : "",
                         .long_name = is_given(3) ? to_text(*given[3]) : ""};
  if (is_given(1)) {
    for (const Value& axis :
         given[1]->list() != nullptr ? *given[1]->list() : Value::List{*given[1]})
      metadata.axes.push_back(axis_name(axis));
  }
  if (const std::string* name = name_of(field)) return circuit_.describe(*name, metadata);
  pending_.push_back({field, std::move(metadata), place});
}

std::vector<std::string> Descriptions::warnings() const {
  std::vector<std::string> all;
  for (const Pending& pending : pending_) {
    all.push_back(pending.place +
                  ": describe has no effect, since its field is no param, state, sensor or probe");
  }
  return all;
}

}  // namespace pinion::language
