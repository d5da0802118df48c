#include "core/language/scope.hpp"

#include "core/language/solver_library.hpp"
#include "core/numpy/table.hpp"

namespace pinion::language {

Scope::Scope(const std::map<std::string, Value>& names) {
  for (const auto& [name, value] : names) names_.emplace(name, Binding{value});
}

const Value& Scope::look_up(const Token& name) const {
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer_.get()) {
    const auto found = scope->names_.find(name.text);
    if (found == scope->names_.end()) continue;
    if (!found->second.fault.empty()) throw ModelError(name.where, found->second.fault);
    return found->second.value;
  }
  std::vector<std::string> visible;
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer_.get()) {
    for (const auto& entry : scope->names_) {
      if (!entry.first.starts_with('%')) visible.push_back(entry.first);
    }
  }
  std::string advice = suggestion(name.text, visible);
  if (np::table().find("np." + name.text) != nullptr)
    advice = fmt::format("; did you mean np.{}?", name.text);
  for (const char* module : {"linalg", "fft"}) {
    if (np::table().find(fmt::format("np.{}.{}", module, name.text)) != nullptr)
      advice = fmt::format("; did you mean np.{}.{}?", module, name.text);
  }
  if (is_solver(name.text)) advice = "; write this above it: from pinion import " + name.text;
  if (advice.empty())
    advice =
        "; define it above this line, put it in quotes if it is a string, or see `pinion ops` for "
        "the operators";
  throw ModelError(name.where, fmt::format("unknown name '{}'{}", name.text, advice));
}

std::optional<Scope::Binding> Scope::binding(const std::string& name) const {
  const auto found = names_.find(name);
  return found == names_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Scope::Binding> Scope::exchange(const std::string& name,
                                              std::optional<Binding> binding) {
  auto old = names_.extract(name);
  if (binding) names_.emplace(name, std::move(*binding));
  return old ? std::optional(std::move(old.mapped())) : std::nullopt;
}

void Scope::bind(const Token& name, Value value, const std::string& role) {
  Binding& binding = names_[name.text];
  if (!binding.role.empty()) {
    const std::string advice = binding.role == "state" && role.empty()
                                   ? fmt::format("give its next value with {} <== ...", name.text)
                                   : "choose another name";
    throw ModelError(name.where, fmt::format("'{}' is the {} of line {}, and cannot be rebound; {}",
                                             name.text, binding.role, binding.line, advice));
  }
  binding = {std::move(value), role, name.where.line};
}

}  // namespace pinion::language
