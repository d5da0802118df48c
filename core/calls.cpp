#include <pinion/calls.hpp>

#include "core/numpy/table.hpp"

namespace pinion {
namespace {

struct ToValue {
  Value operator()(std::monostate /*none*/) const { return {}; }
  Value operator()(bool truth) const { return Value::truth(truth); }
  Value operator()(std::int64_t whole) const { return static_cast<double>(whole); }
  Value operator()(double real) const { return Value::real(real); }
  Value operator()(const std::vector<Argument>& items) const {
    Value::List values;
    for (const Argument& item : items) values.push_back(std::visit(*this, item));
    return values;
  }
  template <class Other>
  Value operator()(const Other& other) const {
    return other;
  }
};

Argument to_argument(const Value& value) {
  if (value.field() != nullptr) return *value.field();
  if (value.border() != nullptr) return *value.border();
  if (value.complex() != nullptr) return *value.complex();
  if (const double* number = value.number()) {
    if (value.kind() == Value::Kind::boolean) return *number != 0;
    if (value.kind() == Value::Kind::integer) return static_cast<std::int64_t>(*number);
    return *number;
  }
  std::vector<Argument> items;
  for (const Value& item : to_list(value)) items.push_back(to_argument(item));
  return items;
}

}  // namespace

Argument call_operator(Circuit& circuit, const std::string& name,
                       const std::vector<Argument>& positional,
                       const std::map<std::string, Argument>& keywords) {
  const Registry::Entry* entry =
      (name.starts_with("np.") ? np::table() : Registry::standard()).find(name);
  if (entry == nullptr) reject("there is no operator '{}'", name);
  Arguments arguments;
  for (const Argument& one : positional) arguments.positional.push_back(std::visit(ToValue{}, one));
  for (const auto& [keyword, one] : keywords) {
    arguments.keywords.push_back(keyword);
    arguments.keyword_values.push_back(std::visit(ToValue{}, one));
  }
  const auto refuse = [&](const std::string& path) -> std::string {
    reject("{} reads the file '{}', which only a model can do", name, path);
  };
  const auto refuse_array = [&](const std::string& path) { return refuse(path), LoadedArray{}; };
  return to_argument((*entry)(arguments, {circuit, refuse_array, refuse}));
}

}  // namespace pinion
