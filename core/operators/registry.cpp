#include "core/operators/registry.hpp"

#include <algorithm>

#include "core/circuit/building.hpp"

namespace pinion {

Operand Registry::Call::number_or_grid(std::size_t position) const {
  if (const double* number = values_[position]->number()) return *number;
  return converted(position, [&](const Value& value) { return to_grid(value, context_.circuit); });
}

template <>
Value Registry::Call::get(std::size_t position) const {
  return *values_[position];
}

template <>
Field Registry::Call::get(std::size_t position) const {
  return converted(position, [&](const Value& value) {
    if (parameters_[position].takes_grid) return to_grid(value, context_.circuit);
    return (parameters_[position].takes_tensor ? to_tensor : to_field)(value, context_.circuit);
  });
}

template <>
Operand Registry::Call::get(std::size_t position) const {
  const auto other = std::ranges::find_if(values_, &Value::field);
  if (other == values_.end() || parameters_[position].takes_grid) return get<Field>(position);
  return converted(position, [&](const Value& value) {
    return to_field_beside(value, (*other)->field()->type(), context_.circuit);
  });
}

template <>
std::vector<Operand> Registry::Call::get(std::size_t position) const {
  return converted(position, [&](const Value& value) {
    std::vector<Operand> operands;
    for (const Value& item : to_list(value))
      operands.emplace_back(to_field(item, context_.circuit));
    return operands;
  });
}

template <>
Border Registry::Call::get(std::size_t position) const {
  return converted(position, [&](const Value& value) {
    return to_border(value, parameters_[position].is_filter_border);
  });
}

template <>
Array Registry::Call::get(std::size_t position) const {
  return converted(position, to_array);
}

template <>
Shape Registry::Call::get(std::size_t position) const {
  // A bare number is one axis, but the second number of zeros(4, 4) is no tensor shape.
  if (parameters_[position].fallback && !parameters_[position].takes_grid)
    converted(position, to_list);
  return converted(position, to_shape);
}

template <>
std::int64_t Registry::Call::get(std::size_t position) const {
  return converted(position, to_integer);
}

template <>
int Registry::Call::get(std::size_t position) const {
  constexpr std::int64_t limit = 1 << 30;
  return static_cast<int>(std::clamp(get<std::int64_t>(position), -limit, limit));
}

template <>
std::optional<std::int64_t> Registry::Call::get(std::size_t position) const {
  if (values_[position]->is_none()) return std::nullopt;
  return get<std::int64_t>(position);
}

template <>
std::string Registry::Call::get(std::size_t position) const {
  return converted(position, to_text);
}

template <>
Value::List Registry::Call::get(std::size_t position) const {
  return converted(position, to_list);
}

template <>
std::optional<Border> Registry::Call::get(std::size_t position) const {
  if (values_[position]->is_none()) return std::nullopt;
  return get<Border>(position);
}

template <>
Sampling Registry::Call::get(std::size_t position) const {
  return {get<std::int64_t>(position), get<std::int64_t>(position + 1)};
}

template <>
std::vector<Range> Registry::Call::get(std::size_t position) const {
  return converted(position, to_ranges);
}

template <>
std::vector<Margins> Registry::Call::get(std::size_t position) const {
  return converted(position, to_margins);
}

Parameter Parameter::tensor(const char* name) {
  Parameter parameter(name);
  parameter.takes_tensor = true;
  return parameter;
}

Parameter Parameter::rest(const char* name) {
  Parameter parameter(name);
  parameter.takes_rest = true;
  return parameter;
}

Parameter Parameter::filter_border(const std::string& fallback) {
  Parameter parameter("border", fallback);
  parameter.is_filter_border = true;
  return parameter;
}

Value Registry::Entry::operator()(const Arguments& arguments, const CallContext& context) const {
  const auto rest = std::ranges::find_if(parameters, &Parameter::takes_rest) - parameters.begin();
  std::optional<Arguments> packed;
  if (rest < std::ssize(parameters) && rest <= std::ssize(arguments.positional)) {
    Value::List& positional = packed.emplace(arguments).positional;
    positional.resize(rest);
    positional.emplace_back(
        Value::List(arguments.positional.begin() + rest, arguments.positional.end()));
  }
  std::vector<std::string> names;
  std::size_t required = 0;
  for (const Parameter& parameter : parameters) {
    names.push_back(parameter.name);
    if (!parameter.fallback) ++required;
  }
  std::vector<const Value*> values =
      bind_arguments(info.name, names, required, packed ? *packed : arguments);
  for (std::size_t i = required; i < values.size(); ++i) {
    if (values[i] == nullptr) values[i] = &*parameters[i].fallback;
  }
  const auto is_number = [](const Value* value) {
    return value->number() != nullptr || value->complex() != nullptr || value->is_none();
  };
  if (!is_pointwise || !std::ranges::all_of(values, is_number))
    return build(Call(info.name, parameters, values, context));
  Circuit scratch;
  return at_build_time(build(Call(info.name, parameters, values, {scratch})));
}

const Registry& Registry::standard() {
  static const Registry all = [] {
    Registry registry;
    for (auto family :
         {register_sources, register_pointwise, register_complex, register_color, register_indexing,
          register_shapes, register_tensors, register_elimination, register_reductions,
          register_resampling, register_polylines, register_differential, register_convolution,
          register_frames, register_fourier, register_filters, register_gradient_rules,
          register_user_kernels}) {
      family(registry);
    }
    return registry;
  }();
  return all;
}

const Registry::Entry* Registry::find(std::string_view name) const {
  const auto found =
      std::ranges::find_if(entries_, [&](const Entry& entry) { return entry.info.name == name; });
  return found == entries_.end() ? nullptr : &*found;
}

void Registry::begin_family(std::string title, bool is_pointwise) {
  family_ = std::move(title);
  family_is_pointwise_ = is_pointwise;
}

void Registry::add(std::string name, std::vector<Parameter> parameters, std::string definition,
                   std::function<Value(const Call&)> build) {
  std::vector<std::string> shown;
  shown.reserve(parameters.size());
  for (Parameter& parameter : parameters) {
    parameter.takes_grid = name.starts_with("np.");
    std::string& text = shown.emplace_back((parameter.takes_rest ? "*" : "") + parameter.name);
    if (!parameter.fallback) continue;
    const Value& fallback = *parameter.fallback;
    const bool is_truth = fallback.number() != nullptr && fallback.kind() == Value::Kind::boolean;
    text += "=" + (is_truth ? (*fallback.number() != 0 ? "True" : "False") : fallback.literal());
  }
  std::string usage = fmt::format("{}({})", name, fmt::join(shown, ", "));
  entries_.push_back({{family_, std::move(name), std::move(usage), std::move(definition)},
                      std::move(parameters),
                      family_is_pointwise_,
                      std::move(build)});
}

}  // namespace pinion
