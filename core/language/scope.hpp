#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/circuit/value.hpp"
#include "core/language/lexer.hpp"

namespace pinion::language {

/// The names that are bound in one file, function call or comprehension.
class Scope {
 public:
  explicit Scope(std::shared_ptr<Scope> outer) : outer_(std::move(outer)) {}
  explicit Scope(const std::map<std::string, Value>& names);

  /// Searches this scope, then the enclosing ones.
  const Value& look_up(const Token& name) const;
  /// Binds a name in this scope. A name with a `role` (const, param, state or sensor) can never be
  /// bound again.
  void bind(const Token& name, Value value, const std::string& role = {});

  struct Binding {
    Value value;
    std::string role{};
    int line = 0;
    /// If the name has no value that can be used, the message that says why.
    std::string fault{};
  };
  std::optional<Binding> binding(const std::string& name) const;
  /// Replaces or removes a name's binding without any check, and returns the old one.
  std::optional<Binding> exchange(const std::string& name, std::optional<Binding> binding);
  const std::map<std::string, Binding>& own() const { return names_; }
  void clear() { names_.clear(); }

 private:
  std::shared_ptr<Scope> outer_;
  std::map<std::string, Binding> names_;
};

using ScopePtr = std::shared_ptr<Scope>;

}  // namespace pinion::language
