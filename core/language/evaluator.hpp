#pragma once

#include <optional>

#include "core/language/scope.hpp"
#include "core/language/syntax.hpp"

namespace pinion::language {

/// Runs the Python-like part of the language: expressions, assignments, functions and control flow.
class Evaluator {
 public:
  /// A callback that executes the statements which declare something about the model.
  using Declare = std::function<void(const Statement&, const ScopePtr&)>;

  Evaluator(Circuit& circuit, Declare declare) : circuit_(circuit), declare_(std::move(declare)) {}
  ~Evaluator();
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;

  void run(const Block& file, const ScopePtr& scope) { execute(file, scope); }
  Value evaluate(const Expression& expression, const ScopePtr& scope);

 private:
  /// How a statement ended.
  struct Outcome {
    enum Kind : std::uint8_t { finished, returned, broke, continued };
    Kind kind = finished;
    Value value{};
  };

  Outcome execute(const Block& block, const ScopePtr& scope);
  Outcome execute(const Statement& statement, const ScopePtr& scope);
  Outcome loop(const Statement& statement, const ScopePtr& scope);
  Outcome branch(const Statement& statement, const ScopePtr& scope);
  Outcome jump(const Statement& statement, const ScopePtr& scope);
  void assign(const Expression& target, const Value& value, Scope& scope);

  Value dispatch(const Expression& expression, const ScopePtr& scope);
  bool holds(const Expression& condition, const ScopePtr& scope);
  Value items_of(const Expression& list, const ScopePtr& scope);
  Value apply(const Token& op, const Value& a, const Value& b);
  Value arithmetic(const Expression& expression, const ScopePtr& scope);
  Value comparison(const Expression& expression, const ScopePtr& scope);
  Value logical(const Expression& expression, const ScopePtr& scope);
  Value call(const Expression& expression, const ScopePtr& scope);
  Value subscript(const Expression& expression, const ScopePtr& scope);
  /// Runs a list comprehension from the clause numbered `clause` inward, and appends to `items`.
  void comprehend(const Expression& expression, std::size_t clause, const ScopePtr& scope,
                  Value::List& items, std::int64_t& weight);
  Value closure(const std::shared_ptr<const Definition>& definition, const ScopePtr& scope);

  /// Adds the cost of building or traversing a value to `work_done_`, and returns the value.
  const Value& count_work(const Value& value);

  /// Runs `work` within the limits on depth and total work, and gives its errors this position.
  template <class Work>
  auto at(const Position& where, const Work& work);

  Circuit& circuit_;
  Declare declare_;
  /// The scopes that closures have captured. A function and the scope that holds it keep each other
  /// alive, so the destructor clears these scopes to break the cycles.
  std::vector<ScopePtr> captured_;
  int depth_ = 0;
  std::int64_t work_done_ = 0;
};

}  // namespace pinion::language
