// The members of `Evaluator` for blocks and assignments.
#include "core/language/evaluator.hpp"
#include "core/language/operations.hpp"
#include "core/language/storage_calls.hpp"
#include "core/numpy/table.hpp"

namespace pinion::language {

Evaluator::Outcome Evaluator::execute(const Block& block, const ScopePtr& scope,
                                      std::size_t first) {
  std::string& place = detail::Access::data(circuit_)->graph.current_debug_info().place;
  const std::string outer_place = place;
  const int outer_line = line_;
  Outcome outcome;
  for (std::size_t k = first; k < block.size() && outcome.kind == Outcome::finished; ++k) {
    const Position& where = block[k].token.where;
    const std::string& path = where.source->path;
    // The work of a built-in solver counts for the line that calls it.
    if (!where.source->is_built_in)
      place = fmt::format("{}:{}", std::string_view(path).substr(path.rfind('/') + 1), where.line);
    line_ = where.line;
    outcome = at(where, [&] {
      Outcome own = execute(block[k], scope);
      if (own.kind != Outcome::undecided || k + 1 == block.size()) return own;
      return unless_jumped(own, scope, [&] { return execute(block, scope, k + 1); });
    });
  }
  place = outer_place;
  line_ = outer_line;
  return outcome;
}

Evaluator::Outcome Evaluator::execute(const Statement& statement, const ScopePtr& scope) {
  const std::vector<Expression>& parts = statement.parts;
  switch (statement.kind) {
    case Statement::loop: return loop(statement, scope);
    case Statement::repetition: return repetition(statement, scope);
    case Statement::branch: return branch(statement, scope);
    case Statement::jump: return jump(statement, scope);
    case Statement::definition:
      journal_.bind(*scope, parts[0].token, evaluate(parts[0], scope));
      break;
    case Statement::update: update(statement, scope); break;
    case Statement::assignment: {
      const Value value = evaluate(parts.back(), scope);
      for (std::size_t i = 0; i + 1 < parts.size(); ++i)
        prepare_for_storage(parts[i], value, stored_names_);
      for (std::size_t i = 0; i + 1 < parts.size(); ++i) assign(parts[i], value, scope);
      break;
    }
    case Statement::expression:
      // An unused field is a typo, such as `u <= x` for `u <== x`. A call is exempt, since it may
      // have set a state.
      if (evaluate(parts[0], scope).array() != nullptr && parts[0].kind != Expression::call) {
        reject("this value is never used; give a state its next value with <==, or name it with =");
      }
      break;
    default: declare_(statement, scope);
  }
  return {};
}

Evaluator::Outcome Evaluator::jump(const Statement& statement, const ScopePtr& scope) {
  if (statement.token.is("return")) return {Outcome::returned, evaluate(statement.parts[0], scope)};
  if (statement.token.is("break")) return {Outcome::broke};
  return {statement.token.is("continue") ? Outcome::continued : Outcome::finished};
}

void Evaluator::assign(const Expression& target, const Value& value, const ScopePtr& scope) {
  if (target.is_name()) {
    if (value.field() != nullptr) detail::name_planes(*value.field(), target.token.text);
    return journal_.bind(*scope, target.token, value);
  }
  if (target.kind == Expression::subscript) {
    const Value subject = evaluate(target.parts[0], scope);
    const Value key = evaluate(target.parts[1], scope);
    return at(target.token.where, [&] { assign_part(subject, key, value); });
  }
  const bool has_rows = value.field() != nullptr && !value.field()->shape().empty() &&
                        std::cmp_equal(value.field()->shape()[0], target.parts.size());
  if (!has_rows && (value.list() == nullptr || value.list()->size() != target.parts.size())) {
    throw ModelError(target.token.where,
                     fmt::format("{0} names need a list of {0} items, but got {1}",
                                 target.parts.size(), value.describe()));
  }
  const Value::List items = np::to_items(value);
  for (std::size_t i = 0; i < items.size(); ++i) assign(target.parts[i], items[i], scope);
}

void Evaluator::assign_part(const Value& subject, const Value& index, const Value& value,
                            const Token* op) {
  if (subject.array() == nullptr) {
    const Value item =
        op != nullptr ? updated(*op, language::index(subject, index, circuit_), value) : value;
    return set_item(subject, index, journal_.stamp(item), journal_);
  }
  uses_numpy_ = true;
  const Field& old = *subject.field();
  const Field given = old.type().tensor.empty() ? to_grid(value, circuit_)
                                                : to_field_beside(value, old.type(), circuit_);
  work_done_ += value.weight();
  journal_.store(*subject.array(), np::assign(old, np::to_indices(index, circuit_), given,
                                              op != nullptr ? field_operator(op->text) : nullptr));
}

void Evaluator::update(const Statement& statement, const ScopePtr& scope) {
  const Expression& target = statement.parts[0];
  if (target.kind == Expression::subscript) {
    const Value subject = evaluate(target.parts[0], scope);
    const Value key = evaluate(target.parts[1], scope);
    return assign_part(subject, key, evaluate(statement.parts[1], scope), &statement.token);
  }
  const Value old = evaluate(target, scope);
  assign(target, updated(statement.token, old, evaluate(statement.parts[1], scope)), scope);
}

Value Evaluator::updated(const Token& op, const Value& old, const Value& value) {
  const ArrayRef* array = old.array();
  if (array == nullptr || array->type().shape.empty()) return apply(op, old, value);
  if (!array->follows_numpy()) {
    array->memory()->superseded_at = op.where.to_string();
    return apply(op, old, value);
  }
  const Field result = *apply(op, old, value).field();
  if (result.shape() != array->type().shape)
    reject("'{0}=' changes a {1} in place, but its result is a {2}; write x = x {0} y", op.text,
           to_string(array->type()), to_string(result.type()));
  np::expect_same_kind(array->field(), result);
  journal_.store(*array, np::assign(array->field(), {np::ellipsis}, result));
  return old;
}

}  // namespace pinion::language
