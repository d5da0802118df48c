#include "core/operators/registry.hpp"

#include <algorithm>

#include "core/circuit/building.hpp"

namespace pinion {

template <class Convert>
auto Registry::Call::converted(std::size_t position, Convert convert) const {
  try {
    return convert(*values_[position]);
  } catch (const InputError& error) {
    reject("{}: argument '{}': {}", function_, parameters_[position].name, error.what());
  }
}

template <>
Value Registry::Call::get(std::size_t position) const {
  return *values_[position];
}

template <>
Field Registry::Call::get(std::size_t position) const {
  return converted(position, [&](const Value& value) {
    return (parameters_[position].takes_tensor ? to_tensor : to_field)(value, context_.circuit);
  });
}

template <>
Operand Registry::Call::get(std::size_t position) const {
  const auto other = std::ranges::find_if(values_, &Value::field);
  if (other == values_.end()) return get<Field>(position);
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
  if (parameters_[position].fallback) converted(position, to_list);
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

Parameter Parameter::filter_border(const std::string& fallback) {
  Parameter parameter("border", fallback);
  parameter.is_filter_border = true;
  return parameter;
}

Value Registry::Entry::operator()(const Arguments& arguments, const CallContext& context) const {
  std::vector<std::string> names;
  std::size_t required = 0;
  for (const Parameter& parameter : parameters) {
    names.push_back(parameter.name);
    if (!parameter.fallback) ++required;
  }
  std::vector<const Value*> values = bind_arguments(info.name, names, required, arguments);
  for (std::size_t i = required; i < values.size(); ++i) {
    if (values[i] == nullptr) values[i] = &*parameters[i].fallback;
  }
  const auto is_number = [](const Value* value) {
    return value->number() != nullptr || value->complex() != nullptr;
  };
  if (!is_pointwise || !std::ranges::all_of(values, is_number))
    return build(Call(info.name, parameters, values, context));
  Circuit scratch;
  const Array result =
      detail::known_values(*build(Call(info.name, parameters, values, {scratch})).field()).value();
  return result.is_complex() ? Value(result.complex_at(0)) : Value(result.scalar());
}

const Registry& Registry::standard() {
  static const Registry all = [] {
    Registry registry;
    for (auto family :
         {register_sources, register_pointwise, register_complex, register_color, register_indexing,
          register_shapes, register_tensors, register_elimination, register_reductions,
          register_resampling, register_polylines, register_differential, register_convolution,
          register_frames, register_fourier, register_filters, register_user_kernels}) {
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
  for (const Parameter& parameter : parameters) {
    shown.push_back(parameter.name +
                    (parameter.fallback ? "=" + parameter.fallback->literal() : ""));
  }
  std::string usage = fmt::format("{}({})", name, fmt::join(shown, ", "));
  entries_.push_back({{family_, std::move(name), std::move(usage), std::move(definition)},
                      std::move(parameters),
                      family_is_pointwise_,
                      std::move(build)});
}

std::vector<OperatorInfo> operator_reference() {
  std::vector<OperatorInfo> infos;
  for (const Registry::Entry& entry : Registry::standard().entries()) infos.push_back(entry.info);
  return infos;
}

}  // namespace pinion
