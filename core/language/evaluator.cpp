#include "core/language/evaluator.hpp"

#include "core/language/attributes.hpp"
#include "core/language/formatting.hpp"
#include "core/language/operations.hpp"
#include "core/numpy/table.hpp"

namespace pinion::language {
namespace {

constexpr int max_evaluation_depth = 1500;
constexpr std::int64_t max_work = 50'000'000;
/// A function keeps its scope in memory until the model is built.
constexpr std::int64_t work_per_closure = 100;
constexpr ir::NodeId max_nodes = 1'000'000;

Value literal(const Token& token) {
  if (token.kind == Token::number)
    return token.text.find_first_of(".eE") == std::string::npos ? Value(token.value)
                                                                : Value::real(token.value);
  if (token.kind == Token::symbol) return np::ellipsis;
  if (token.kind == Token::imaginary) return Value::Complex(0, token.value);
  return token.text;
}

/// Returns the extra work to count for an operand of a field operation. A list that goes into a
/// field stays in the circuit's memory, so even a short one counts in full.
std::int64_t cost_of_keeping(const Value& operand, const Value& result) {
  return result.array() != nullptr ? operand.weight() : 0;
}

}  // namespace

Evaluator::~Evaluator() {
  for (const ScopePtr& scope : captured_) scope->clear();
}

void Evaluator::check_limits() {
  if (depth_ > max_evaluation_depth)
    reject("calls nest too deeply; does a function call itself without end?");
  if (++work_done_ <= max_work &&
      detail::Access::data(circuit_)->graph.operation_count() <= max_nodes)
    return;
  reject(
      "the model unrolls to more than {} operations or {} steps of evaluation; loop over "
      "time with a state, and over points with a field{}",
      max_nodes, max_work,
      why_unrolled_.empty() ? "" : "\n  a loop is unrolled because of " + why_unrolled_);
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
  journal_.stamp(value);
  return value;
}

Value Evaluator::dispatch(const Expression& expression, const ScopePtr& scope) {
  const std::vector<Expression>& parts = expression.parts;
  Value::List items;
  switch (expression.kind) {
    case Expression::atom:
      return expression.is_name() ? look_up(expression.token, *scope) : literal(expression.token);
    case Expression::unary: return unary(expression.token.text, evaluate(parts[0], scope));
    case Expression::arithmetic: return arithmetic(expression, scope);
    case Expression::comparison: return comparison(expression, scope);
    case Expression::logical: return logical(expression, scope);
    case Expression::conditional: return conditional(expression, scope);
    case Expression::call: return call(expression, scope);
    case Expression::subscript: {
      const Value subject = evaluate(parts[0], scope);
      const Value key = evaluate(parts[1], scope);
      const Value part = index(subject, key, circuit_);
      return key.slice() != nullptr ? count_work(part) : part;
    }
    case Expression::attribute:
      uses_numpy_ = true;
      return attribute(evaluate(parts[0], scope), expression.token.text, circuit_, journal_);
    case Expression::range: return slice(expression, scope);
    case Expression::dict: return dict(expression, scope);
    case Expression::formatted: return formatted(expression, scope);
    case Expression::starred:
      reject("a * can stand only before an argument, an index or an item of a list");
    case Expression::lambda: return closure(expression.definition, scope);
    case Expression::comprehension: {
      std::int64_t weight = 0;
      comprehend(expression, 1, std::make_shared<Scope>(scope), items, weight);
      return items;
    }
    default:
      append_items(parts, scope, items);
      return {std::move(items),
              expression.kind == Expression::tuple ? ContainerKind::tuple : ContainerKind::list};
  }
}

Value Evaluator::look_up(const Token& name, const Scope& scope) {
  const Value& value = scope.look_up(name);
  if (value.array() == nullptr || value.array()->memory()->superseded_at.empty()) return value;
  warnings_.push_back(fmt::format(
      "{}: this makes a new field, since the old one does not come from NumPy's functions, so '{}' "
      "on line {} keeps the old "
      "values; write x = x + y to say so, or x[...] += y to change it in place",
      std::exchange(value.array()->memory()->superseded_at, {}), name.text, name.where.line));
  return value;
}

Value Evaluator::decide(const Expression& condition, const ScopePtr& scope) {
  return at(condition.token.where, [&] { return truth_of(evaluate(condition, scope)); });
}

Value Evaluator::conditional(const Expression& expression, const ScopePtr& scope) {
  const auto side = [&](std::size_t part) {
    return [=, &expression, this] {
      return Outcome{Outcome::returned, evaluate(expression.parts[part], scope)};
    };
  };
  return choose(decide(expression.parts[0], scope), scope, side(1), side(2)).value;
}

Value Evaluator::items_of(const Expression& list, const ScopePtr& scope) {
  const Value items = evaluate(list, scope);
  return at(list.token.where, [&] { return journal_.stamp(iterated(items, "'for'")); });
}

void Evaluator::append_items(std::span<const Expression> parts, const ScopePtr& scope,
                             Value::List& items) {
  for (const Expression& part : parts) {
    if (part.kind != Expression::starred) {
      items.push_back(evaluate(part, scope));
      continue;
    }
    const Value all = journal_.stamp(count_work(iterated(evaluate(part.parts[0], scope), "'*'")));
    items.insert(items.end(), all.list()->begin(), all.list()->end());
    check_list_length(static_cast<double>(items.size()));
  }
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
    all = i == 0 ? link
                 : binary(all.array() != nullptr || link.array() != nullptr ? "*" : "&", all, link,
                          circuit_);
    if (all.number() != nullptr && *all.number() == 0) break;
    left = std::move(right);
  }
  return all;
}

Value Evaluator::logical(const Expression& expression, const ScopePtr& scope, std::size_t first) {
  const bool is_or = expression.token.is("or");
  for (std::size_t k = first;; ++k) {
    Value value = evaluate(expression.parts[k], scope);
    if (k + 1 == expression.parts.size()) return value;
    const Value holds = truth_of(value);
    if (holds.number() != nullptr && (*holds.number() != 0) == is_or) return value;
    if (holds.number() != nullptr) continue;
    const Statements own = [&] { return Outcome{Outcome::returned, value}; };
    const Statements rest = [&] {
      return Outcome{Outcome::returned,
                     at(expression.token.where, [&] { return logical(expression, scope, k + 1); })};
    };
    return choose(holds, scope, is_or ? own : rest, is_or ? rest : own).value;
  }
}

Value Evaluator::call(const Expression& expression, const ScopePtr& scope) {
  const Value callee = evaluate(expression.parts[0], scope);
  if (callee.function() == nullptr) {
    reject("{} is not a function; to multiply, write a * (b)", callee.describe());
  }
  return call(*callee.function(), expression, scope);
}

Value Evaluator::call(const Function& function, const Expression& expression,
                      const ScopePtr& scope) {
  Arguments arguments;
  const std::span parts = std::span(expression.parts).subspan(1);
  append_items(parts.first(parts.size() - expression.op_tokens.size()), scope,
               arguments.positional);
  append_items(parts.last(expression.op_tokens.size()), scope, arguments.keyword_values);
  for (const Token& keyword : expression.op_tokens) arguments.keywords.push_back(keyword.text);
  try {
    if (!function.takes_lists_whole) return function.call(arguments);
    Value result = function.call(arguments);
    for (const Value::List* values : {&arguments.positional, &arguments.keyword_values}) {
      for (const Value& value : *values) {
        work_done_ += cost_of_keeping(count_work(value), result);
        inherit_numpy(result, value);
      }
    }
    return count_work(result);
  } catch (const ModelError& inner) {
    throw ModelError(inner, expression.token.where, function.name);
  }
}

Value Evaluator::slice(const Expression& expression, const ScopePtr& scope) {
  const auto integer = [&](const Expression& part) -> std::optional<std::int64_t> {
    const Value value = at_build_time(evaluate(part, scope));
    if (value.is_none()) return std::nullopt;
    return at(part.token.where, [&] {
      if (value.field() != nullptr)
        reject(
            "the ends of a slice fix a shape, so they must be known at build time, but got {}; "
            "index with k + np.arange(n) instead",
            value.describe());
      return to_integer(value);
    });
  };
  return Range{integer(expression.parts[0]), integer(expression.parts[1]),
               integer(expression.parts[2]).value_or(1)};
}

Value Evaluator::dict(const Expression& expression, const ScopePtr& scope) {
  Value::List entries;
  append_items(expression.parts, scope, entries);
  const bool is_comprehension =
      !entries.empty() && expression.parts[0].kind == Expression::comprehension;
  return dict_of(is_comprehension ? *entries[0].list() : entries);
}

Value Evaluator::formatted(const Expression& expression, const ScopePtr& scope) {
  std::string text;
  for (std::size_t k = 0; k < expression.parts.size(); ++k) {
    text += format_value(count_work(evaluate(expression.parts[k], scope)),
                         expression.op_tokens[k].text);
    check_list_length(static_cast<double>(text.size()));
  }
  return text;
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
    if (at(current.token.where, [&] { return is_true(evaluate(current.parts[0], scope)); }))
      continue_inward();
    return;
  }
  const Value all = items_of(current.parts[1], scope);
  for (std::size_t k = 0; k < all.list()->size(); ++k) {
    assign(current.parts[0], Value((*all.list())[k]), scope);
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
                    const Outcome outcome = execute(definition->body, locals);
                    if (outcome.kind != Outcome::undecided) return outcome.value;
                    Value result = outcome.jumps->result.value_or(Value());
                    if (!outcome.is_certain() && !result.is_none())
                      reject(
                          "'{}' returns a value on some paths only, and the run decides which; end "
                          "it with a return",
                          definition->name);
                    return result;
                  },
                  false};
}

}  // namespace pinion::language
