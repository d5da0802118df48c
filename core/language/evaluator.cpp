#include "core/language/evaluator.hpp"

#include "core/circuit/circuit_data.hpp"
#include "core/language/operations.hpp"
#include "core/support/messages.hpp"

namespace pinion::language {
namespace {

constexpr int max_evaluation_depth = 1500;
constexpr std::int64_t max_work = 50'000'000;
/// A function keeps its scope in memory until the model is built.
constexpr std::int64_t work_per_closure = 100;
constexpr ir::NodeId max_nodes = 1'000'000;

Value literal(const Token& token) {
  if (token.kind == Token::number) return token.value;
  if (token.kind == Token::imaginary) return Value::Complex(0, token.value);
  return token.text;
}

/// Returns the extra work to count for an operand of a field operation. A list that goes into a
/// field stays in the circuit's memory, so even a short one counts in full.
std::int64_t cost_of_keeping(const Value& operand, const Value& result) {
  return result.field() != nullptr ? operand.weight() : 0;
}

}  // namespace

Evaluator::~Evaluator() {
  for (const ScopePtr& scope : captured_) scope->clear();
}

template <class Work>
auto Evaluator::at(const Position& where, const Work& work) {
  struct Level {
    int& depth;
    ~Level() { --depth; }
  } level{++depth_};
  try {
    if (depth_ > max_evaluation_depth)
      reject("calls nest too deeply; does a function call itself without end?");
    if (++work_done_ > max_work ||
        detail::Access::data(circuit_)->graph.operation_count() > max_nodes) {
      reject(
          "the model unrolls to more than {} operations or {} steps of evaluation; loop over "
          "time with a state, and over points with a field",
          max_nodes, max_work);
    }
    return work();
  } catch (const ModelError&) {
    throw;
  } catch (const InputError& error) {
    throw ModelError(where, error.what());
  }
}

Evaluator::Outcome Evaluator::execute(const Block& block, const ScopePtr& scope) {
  std::string& place = detail::Access::data(circuit_)->graph.current_debug_info().place;
  const std::string outer_place = place;
  Outcome outcome;
  for (const Statement& statement : block) {
    const Position& where = statement.token.where;
    const std::string& path = where.source->path;
    place = fmt::format("{}:{}", std::string_view(path).substr(path.rfind('/') + 1), where.line);
    outcome = at(where, [&] { return execute(statement, scope); });
    if (outcome.kind != Outcome::finished) break;
  }
  place = outer_place;
  return outcome;
}

Evaluator::Outcome Evaluator::execute(const Statement& statement, const ScopePtr& scope) {
  const std::vector<Expression>& parts = statement.parts;
  switch (statement.kind) {
    case Statement::loop: return loop(statement, scope);
    case Statement::branch: return branch(statement, scope);
    case Statement::jump: return jump(statement, scope);
    case Statement::definition: scope->bind(parts[0].token, evaluate(parts[0], scope)); break;
    case Statement::assignment: {
      const Value value = evaluate(parts.back(), scope);
      for (std::size_t i = 0; i + 1 < parts.size(); ++i) assign(parts[i], value, *scope);
      break;
    }
    case Statement::expression:
      // An unused field is a typo, such as `u <= x` for `u <== x`. A call is exempt, since it may
      // have set a state.
      if (evaluate(parts[0], scope).field() != nullptr && parts[0].kind != Expression::call) {
        reject("this value is never used; give a state its next value with <==, or name it with =");
      }
      break;
    default: declare_(statement, scope);
  }
  return {};
}

Evaluator::Outcome Evaluator::loop(const Statement& statement, const ScopePtr& scope) {
  const Value items = items_of(statement.parts[1], scope);
  for (const Value& item : *items.list()) {
    assign(statement.parts[0], item, *scope);
    Outcome outcome = execute(statement.blocks[0], scope);
    if (outcome.kind == Outcome::returned) return outcome;
    if (outcome.kind == Outcome::broke) break;
  }
  return {};
}

Evaluator::Outcome Evaluator::branch(const Statement& statement, const ScopePtr& scope) {
  for (std::size_t i = 0; i < statement.blocks.size(); ++i) {
    if (i == statement.parts.size() || holds(statement.parts[i], scope)) {
      return execute(statement.blocks[i], scope);
    }
  }
  return {};
}

Evaluator::Outcome Evaluator::jump(const Statement& statement, const ScopePtr& scope) {
  if (statement.token.is("return")) return {Outcome::returned, evaluate(statement.parts[0], scope)};
  if (statement.token.is("break")) return {Outcome::broke};
  return {statement.token.is("continue") ? Outcome::continued : Outcome::finished};
}

void Evaluator::assign(const Expression& target, const Value& value, Scope& scope) {
  if (target.is_name()) {
    if (value.field() != nullptr) detail::name_planes(*value.field(), target.token.text);
    scope.bind(target.token, value);
    return;
  }
  if (value.list() == nullptr || value.list()->size() != target.parts.size()) {
    throw ModelError(target.token.where,
                     fmt::format("{0} names need a list of {0} items, but got {1}",
                                 target.parts.size(), value.describe()));
  }
  for (std::size_t i = 0; i < target.parts.size(); ++i)
    assign(target.parts[i], (*value.list())[i], scope);
}

/// The cost is quadratic for short lists, and so next to nothing, which keeps it possible to build
/// a list item by item.
const Value& Evaluator::count_work(const Value& value) {
  const std::int64_t weight = value.weight();
  work_done_ += std::min(weight * weight >> 20, weight / 2);
  return value;
}

Value Evaluator::evaluate(const Expression& expression, const ScopePtr& scope) {
  if (expression.kind == Expression::absent) return {};
  Value value = at(expression.token.where, [&] { return dispatch(expression, scope); });
  // Unlike a list, a string is copied.
  if (value.text() != nullptr) work_done_ += value.weight() / 16;
  return value;
}

Value Evaluator::dispatch(const Expression& expression, const ScopePtr& scope) {
  const std::vector<Expression>& parts = expression.parts;
  Value::List items;
  switch (expression.kind) {
    case Expression::atom:
      return expression.is_name() ? scope->look_up(expression.token) : literal(expression.token);
    case Expression::unary: return unary(expression.token.text, evaluate(parts[0], scope));
    case Expression::arithmetic: return arithmetic(expression, scope);
    case Expression::comparison: return comparison(expression, scope);
    case Expression::logical: return logical(expression, scope);
    case Expression::conditional: return evaluate(parts[holds(parts[0], scope) ? 1 : 2], scope);
    case Expression::call: return call(expression, scope);
    case Expression::subscript: return subscript(expression, scope);
    case Expression::lambda: return closure(expression.definition, scope);
    case Expression::comprehension: {
      std::int64_t weight = 0;
      comprehend(expression, 1, std::make_shared<Scope>(scope), items, weight);
      return items;
    }
    default:
      for (const Expression& part : parts) items.push_back(evaluate(part, scope));
      return items;
  }
}

bool Evaluator::holds(const Expression& condition, const ScopePtr& scope) {
  return at(condition.token.where, [&] { return is_true(evaluate(condition, scope)); });
}

Value Evaluator::items_of(const Expression& list, const ScopePtr& scope) {
  Value items = evaluate(list, scope);
  if (items.list() == nullptr) {
    throw ModelError(
        list.token.where,
        fmt::format("'for' needs a list, such as range(4), but got {}", items.describe()));
  }
  return items;
}

Value Evaluator::apply(const Token& op, const Value& a, const Value& b) {
  Value result = at(op.where, [&] {
    return count_work(binary(op.text, count_work(a), count_work(b), circuit_));
  });
  work_done_ += cost_of_keeping(a, result) + cost_of_keeping(b, result);
  return result;
}

Value Evaluator::arithmetic(const Expression& expression, const ScopePtr& scope) {
  Value total = evaluate(expression.parts[0], scope);
  for (std::size_t i = 0; i < expression.op_tokens.size(); ++i) {
    total = apply(expression.op_tokens[i], total, evaluate(expression.parts[i + 1], scope));
  }
  return total;
}

Value Evaluator::comparison(const Expression& expression, const ScopePtr& scope) {
  Value left = evaluate(expression.parts[0], scope);
  Value all;
  for (std::size_t i = 0; i < expression.op_tokens.size(); ++i) {
    Value right = evaluate(expression.parts[i + 1], scope);
    const Value link = apply(expression.op_tokens[i], left, right);
    all = i == 0 ? link : binary("*", all, link, circuit_);
    if (all.number() != nullptr && *all.number() == 0) break;
    left = std::move(right);
  }
  return all;
}

Value Evaluator::logical(const Expression& expression, const ScopePtr& scope) {
  Value value;
  for (const Expression& part : expression.parts) {
    value = evaluate(part, scope);
    const bool is_last = &part == &expression.parts.back();
    if (is_last || is_true(value) == expression.token.is("or")) break;
  }
  return value;
}

Value Evaluator::call(const Expression& expression, const ScopePtr& scope) {
  const Value callee = evaluate(expression.parts[0], scope);
  if (callee.function() == nullptr) {
    reject("{} is not a function; to multiply, write a * (b)", callee.describe());
  }
  Arguments arguments;
  const std::size_t first_keyword = expression.parts.size() - expression.op_tokens.size();
  for (std::size_t i = 1; i < expression.parts.size(); ++i) {
    (i < first_keyword ? arguments.positional : arguments.keyword_values)
        .push_back(evaluate(expression.parts[i], scope));
  }
  for (const Token& keyword : expression.op_tokens) arguments.keywords.push_back(keyword.text);
  try {
    if (!callee.function()->takes_lists_whole) return callee.function()->call(arguments);
    Value result = callee.function()->call(arguments);
    for (const Value::List* values : {&arguments.positional, &arguments.keyword_values}) {
      for (const Value& value : *values) work_done_ += cost_of_keeping(count_work(value), result);
    }
    return count_work(result);
  } catch (const ModelError& inner) {
    throw ModelError(inner, expression.token.where, callee.function()->name);
  }
}

Value Evaluator::subscript(const Expression& expression, const ScopePtr& scope) {
  const auto integer = [&](const Expression& part) -> std::optional<std::int64_t> {
    const Value value = evaluate(part, scope);
    if (value.is_none()) return std::nullopt;
    return at(part.token.where, [&] { return to_integer(value); });
  };
  const Value subject = evaluate(expression.parts[0], scope);
  std::vector<Subscript> subscripts;
  for (std::size_t i = 1; i < expression.parts.size(); ++i) {
    const Expression& part = expression.parts[i];
    if (part.kind == Expression::range) {
      subscripts.emplace_back(Range{integer(part.parts[0]), integer(part.parts[1]),
                                    integer(part.parts[2]).value_or(1)});
    } else if (const auto position = integer(part)) {
      subscripts.emplace_back(*position);
    } else {
      reject("an index is a whole number or a range; None cannot add an axis");
    }
  }
  Value part = index(subject, subscripts);
  return !subscripts.empty() && std::holds_alternative<Range>(subscripts[0]) ? count_work(part)
                                                                             : part;
}

void Evaluator::comprehend(const Expression& expression, std::size_t clause, const ScopePtr& scope,
                           Value::List& items, std::int64_t& weight) {
  if (clause == expression.parts.size()) {
    items.push_back(evaluate(expression.parts[0], scope));
    check_list_length(static_cast<double>(items.size()));
    check_list_weight(weight += items.back().weight());
    return;
  }
  const Expression& current = expression.parts[clause];
  const auto continue_inward = [&] {
    at(current.token.where, [&] { comprehend(expression, clause + 1, scope, items, weight); });
  };
  if (current.kind == Expression::filter_clause) {
    if (holds(current.parts[0], scope)) continue_inward();
    return;
  }
  const Value all = items_of(current.parts[1], scope);
  for (const Value& item : *all.list()) {
    assign(current.parts[0], item, *scope);
    continue_inward();
  }
}

Value Evaluator::closure(const std::shared_ptr<const Definition>& definition,
                         const ScopePtr& scope) {
  Value::List defaults;
  for (const Expression& fallback : definition->defaults)
    defaults.push_back(evaluate(fallback, scope));
  work_done_ += work_per_closure;
  captured_.push_back(scope);
  return Function{definition->name,
                  [=, this](const Arguments& arguments) {
                    const std::vector<std::string>& names = definition->parameters;
                    const std::size_t required = names.size() - defaults.size();
                    const auto given = bind_arguments(definition->name, names, required, arguments);
                    const auto locals = std::make_shared<Scope>(scope);
                    for (std::size_t i = 0; i < names.size(); ++i) {
                      locals->bind({.text = names[i]},
                                   given[i] != nullptr ? *given[i] : defaults[i - required]);
                    }
                    return execute(definition->body, locals).value;
                  },
                  false};
}

}  // namespace pinion::language
