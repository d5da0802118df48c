#include "core/language/scope.hpp"

#include "core/support/messages.hpp"

namespace pinion::language {

Scope::Scope(const std::map<std::string, Value>& names) {
  for (const auto& [name, value] : names) names_.emplace(name, Binding{value});
}

const Value& Scope::look_up(const Token& name) const {
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer_.get()) {
    const auto found = scope->names_.find(name.text);
    if (found != scope->names_.end()) return found->second.value;
  }
  std::vector<std::string> visible;
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer_.get()) {
    for (const auto& entry : scope->names_) visible.push_back(entry.first);
  }
  std::string advice = suggestion(name.text, visible);
  if (advice.empty())
    advice =
        "; define it above this line, put it in quotes if it is a string, or see `pinion ops` for "
        "the operators";
  throw ModelError(name.where, fmt::format("unknown name '{}'{}", name.text, advice));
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
