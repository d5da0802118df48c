// The members of `Evaluator` for loops and branches. What can be decided at build time is, and a
// short loop is unrolled, since its iterations can then fuse with their neighbours.
#include "core/language/evaluator.hpp"
#include "core/language/operations.hpp"
#include "core/support/range.hpp"

namespace pinion::language {
namespace {

/// A loop is unrolled if it has at most this many iterations left, or adds at most this many nodes.
constexpr std::int64_t max_unrolled_iterations = 32;
constexpr std::int64_t max_unrolled_nodes = 1000;
/// A loop with a `break` at run time is unrolled up to this count, if its body needs its index.
constexpr std::int64_t max_guarded_iterations = 1000;

bool is_false(const Value& flag) { return flag.number() != nullptr && *flag.number() == 0; }

/// Returns the range that a list has, if `range` made it or its reverse, and it is still unchanged.
std::optional<Progression> as_progression(const Value& list) {
  if (!list.is(ContainerKind::range) || list.list()->size() < 2) return std::nullopt;
  const Value::List& items = *list.list();
  return Progression{to_integer(items[0]), to_integer(items[1]) - to_integer(items[0]),
                     std::ssize(items)};
}

}  // namespace

Evaluator::Jumps Evaluator::jumps_of(const Outcome& outcome) {
  if (outcome.kind == Outcome::undecided) return *outcome.jumps;
  const auto is = [&](Outcome::Kind kind) { return Value::truth(outcome.kind == kind); };
  return {is(Outcome::returned), is(Outcome::broke), is(Outcome::continued),
          outcome.kind == Outcome::returned ? std::optional(outcome.value) : std::nullopt,
          outcome.is_certain()};
}

Evaluator::Outcome Evaluator::outcome_of(Jumps jumps) {
  const auto is_only = [&](const Value& flag) {
    const int others = (is_false(jumps.returned) ? 0 : 1) + (is_false(jumps.broke) ? 0 : 1) +
                       (is_false(jumps.continued) ? 0 : 1);
    return others == 1 && !is_false(flag) && (jumps.is_certain || flag.number() != nullptr);
  };
  if (is_false(jumps.returned) && is_false(jumps.broke) && is_false(jumps.continued)) return {};
  if (is_only(jumps.returned)) return {Outcome::returned, jumps.result.value_or(Value())};
  if (is_only(jumps.broke)) return {Outcome::broke};
  if (is_only(jumps.continued)) return {Outcome::continued};
  return {Outcome::undecided, {}, std::make_shared<const Jumps>(std::move(jumps))};
}

void Evaluator::store_jumps(const Outcome& outcome, Scope& scope) {
  const Jumps jumps = jumps_of(outcome);
  journal_.bind(scope, {.text = "%returned"}, jumps.returned);
  journal_.bind(scope, {.text = "%broke"}, jumps.broke);
  journal_.bind(scope, {.text = "%continued"}, jumps.continued);
  if (jumps.result) journal_.bind(scope, {.text = "%result"}, *jumps.result);
}

Evaluator::Outcome Evaluator::take_jumps(Scope& scope, bool is_certain) {
  const auto take = [&](const char* name) {
    const std::optional<Scope::Binding> binding = journal_.exchange(scope, name, std::nullopt);
    return binding ? std::optional(binding->value) : std::nullopt;
  };
  const Value no = Value::truth(false);
  return outcome_of({take("%returned").value_or(no), take("%broke").value_or(no),
                     take("%continued").value_or(no), take("%result"), is_certain});
}

Value Evaluator::has_jumped(const Jumps& jumps) {
  Value any = Value::truth(false);
  for (const Value* flag : {&jumps.returned, &jumps.broke, &jumps.continued}) {
    if (!is_false(*flag)) any = is_false(any) ? *flag : binary("|", any, *flag, circuit_);
  }
  return any;
}

Evaluator::Outcome Evaluator::choose(const Value& condition, const ScopePtr& scope,
                                     const Statements& if_true, const Statements& if_false) {
  if (condition.number() != nullptr) return is_false(condition) ? if_false() : if_true();
  bool is_certain = true;
  const auto arm = [&](const Statements& statements) {
    return [&] {
      const Outcome outcome = statements();
      is_certain = is_certain && outcome.is_certain();
      store_jumps(outcome, *scope);
      return outcome.kind != Outcome::returned;
    };
  };
  build_branch({circuit_, journal_, *scope, line_}, *condition.field(), arm(if_true),
               arm(if_false));
  return take_jumps(*scope, is_certain);
}

Evaluator::Outcome Evaluator::unless_jumped(const Outcome& earlier, const ScopePtr& scope,
                                            const Statements& rest) {
  if (earlier.kind == Outcome::finished) return rest();
  if (earlier.is_certain()) return earlier;
  Jumps taken = *earlier.jumps;
  taken.is_certain = true;
  return choose(
      has_jumped(taken), scope, [&] { return outcome_of(taken); }, rest);
}

Value Evaluator::if_not_jumped(const Jumps& jumps, const ScopePtr& scope,
                               const std::function<Value()>& condition) {
  return choose(
             has_jumped(jumps), scope,
             [] {
               return Outcome{Outcome::returned, Value::truth(false)};
             },
             [&] {
               return Outcome{Outcome::returned, condition()};
             })
      .value;
}

Evaluator::Outcome Evaluator::branch(const Statement& statement, const ScopePtr& scope,
                                     std::size_t first) {
  for (std::size_t k = first; k < statement.blocks.size(); ++k) {
    const Value holds =
        k == statement.parts.size() ? Value::truth(true) : decide(statement.parts[k], scope);
    if (is_false(holds)) continue;
    return choose(
        holds, scope, [&] { return execute(statement.blocks[k], scope); },
        [&] { return at(statement.token.where, [&] { return branch(statement, scope, k + 1); }); });
  }
  return {};
}

Evaluator::Iterations Evaluator::iterations_of(const Expression& list, const ScopePtr& scope) {
  Iterations iterations;
  const bool names_range =
      list.kind == Expression::call && list.parts[0].is_name() && list.parts[0].token.is("range");
  const Function* range = names_range ? scope->look_up(list.parts[0].token).function() : nullptr;
  if (range != nullptr && range->name == "range" && range->takes_lists_whole) {
    const auto keep = [&](const Arguments& arguments) {
      std::tie(iterations.first, iterations.count, iterations.step) = range_of(arguments, circuit_);
      return Value();
    };
    at(list.token.where, [&] { call({"range", keep}, list, scope); });
    return iterations;
  }
  iterations.list = items_of(list, scope);
  const std::optional<Progression> numbers = as_progression(iterations.list);
  if (!numbers) return iterations;
  return {
      {}, static_cast<double>(numbers->first), static_cast<double>(numbers->count), numbers->step};
}

Evaluator::Outcome Evaluator::loop(const Statement& statement, const ScopePtr& scope) {
  const Iterations all = iterations_of(statement.parts[1], scope);
  const auto item = [&](const Value& k) {
    if (all.step == 0) return (*all.list.list())[to_integer(k)];
    const Value distance =
        all.step == 1 ? k : binary("*", k, static_cast<double>(all.step), circuit_);
    return is_false(all.first) ? distance : binary("+", distance, all.first, circuit_);
  };
  const auto on_device = [&](std::int64_t done, const Outcome& so_far, LoopSource source) {
    source.count = all.count.field() != nullptr ? Operand(*all.count.field())
                                                : *all.count.number() - static_cast<double>(done);
    const auto begin = [&](const Field& k) {
      assign(statement.parts[0], item(done == 0 ? k : k + done), scope);
    };
    return loop_on_device(statement, scope, so_far, std::move(source), begin, {});
  };
  if (all.count.field() != nullptr) return on_device(0, {}, {});

  Unrolling unrolling{
      [&](std::int64_t k) {
        return Value::truth(k < (all.step == 0 ? std::ssize(*all.list.list())
                                               : static_cast<std::int64_t>(*all.count.number())));
      },
      [&](std::int64_t k) {
        assign(statement.parts[0], item(static_cast<double>(k)), scope);
        return execute(statement.blocks[0], scope);
      }};
  if (all.step != 0) {
    unrolling.count = to_integer(all.count);
    unrolling.on_device = on_device;
  }
  return unroll(unrolling, scope);
}

Evaluator::Outcome Evaluator::repetition(const Statement& statement, const ScopePtr& scope) {
  const auto holds = [&] { return decide(statement.parts[0], scope); };
  const auto on_device = [&](std::int64_t /*done*/, const Outcome& so_far, LoopSource source) {
    return loop_on_device(statement, scope, so_far, std::move(source), {}, holds);
  };
  return unroll({[&](std::int64_t) { return holds(); },
                 [&](std::int64_t) { return execute(statement.blocks[0], scope); }, on_device},
                scope);
}

Evaluator::Outcome Evaluator::unroll(const Unrolling& loop, const ScopePtr& scope) {
  ir::Graph& graph = detail::Access::data(circuit_)->graph;
  const std::int64_t first_node = graph.operation_count();
  const std::int64_t first_print = journal_.prints();
  const std::string outer_reason = why_unrolled_;
  Outcome so_far;
  std::optional<LoopSource> wanted;
  int attempts = 0;
  const Value at_first = loop.has_next(0);
  Value starts = at_first;
  for (std::int64_t k = 0; !is_false(starts);) {
    const bool is_needed = starts.field() != nullptr || so_far.kind == Outcome::undecided;
    if (is_needed && !wanted) wanted.emplace();
    // A first iteration may change types, so a second attempt follows it.
    if (wanted && loop.on_device && (attempts < 2 || (is_needed && !loop.count))) {
      const std::string place = graph.current_debug_info().place;
      try {
        wanted->starts = starts;
        return loop.on_device(k, so_far, *wanted);
      } catch (const InputError& error) {
        const bool is_last =
            ++attempts >= 2 && is_needed &&
            loop.count.value_or(max_guarded_iterations + 1) > max_guarded_iterations;
        if (is_last || starts.field() != nullptr) throw;
        why_unrolled_ = error.what();
        graph.current_debug_info().place = place;
      }
    }
    std::optional<Journal::Recording> trial;
    if (k == 0 && attempts == 0 && loop.on_device && loop.count.value_or(2) > 1)
      trial.emplace(journal_, *scope, Changes::trial);
    const std::int64_t nodes = graph.operation_count();
    const std::int64_t stores = journal_.stores();
    Jumps jumps = jumps_of(unless_jumped(so_far, scope, [&] { return loop.iterate(k); }));
    jumps.is_certain = jumps.is_certain && is_false(jumps.continued);
    jumps.continued = Value::truth(false);
    so_far = outcome_of(std::move(jumps));
    if (so_far.is_certain()) break;
    ++k;
    starts = loop.count || !loop.on_device
                 ? loop.has_next(k)
                 : if_not_jumped(jumps_of(so_far), scope, [&] { return loop.has_next(k); });

    // The rest of a `while` is taken to be as long as what has been unrolled.
    const std::int64_t left = loop.count ? *loop.count - k : k;
    const double projected = loop.count ? static_cast<double>(graph.operation_count() - nodes) *
                                              static_cast<double>(left)
                                        : static_cast<double>(graph.operation_count() - first_node);
    const bool writes_rows = loop.count && journal_.stores() > stores;
    const bool is_long =
        left > max_unrolled_iterations && (writes_rows || projected > max_unrolled_nodes);
    wanted.reset();
    if (starts.field() != nullptr || so_far.kind == Outcome::undecided) {
      wanted.emplace();
    } else if ((is_long || (writes_rows && left > 1 && attempts == 0)) &&
               journal_.prints() == first_print) {
      wanted = LoopSource{.purpose = Changes::optional, .must_be_recurrence = !is_long};
    }
    if (wanted && trial && !trial->changes().has_declared) {
      trial->undo();
      so_far = {};
      starts = at_first;
      k = 0;
    }
  }
  why_unrolled_ = outer_reason;
  Jumps jumps = jumps_of(so_far);
  jumps.is_certain = jumps.is_certain && is_false(jumps.broke);
  jumps.broke = Value::truth(false);
  return outcome_of(std::move(jumps));
}

Evaluator::Outcome Evaluator::loop_on_device(const Statement& statement, const ScopePtr& scope,
                                             const Outcome& so_far, LoopSource source,
                                             const std::function<void(const Field&)>& begin,
                                             const std::function<Value()>& goes_on) {
  Jumps earlier = jumps_of(so_far);
  source.starts = if_not_jumped(earlier, scope, [&] { return source.starts; });
  // Only a `return` can end a `while True` that has no `break`.
  bool always_returns = !source.count && is_false(earlier.broke);
  source.body = [&](const Field& k) {
    // The hidden names belong to the loop, and each branch in the body has its own.
    take_jumps(*scope, false);
    if (begin) begin(k);
    Jumps jumps = jumps_of(execute(statement.blocks[0], scope));
    jumps.continued = Value::truth(false);
    Value own = Value::truth(true);
    Value holds = if_not_jumped(jumps, scope, [&] { return goes_on ? own = goes_on() : own; });
    always_returns =
        always_returns && is_false(jumps.broke) && own.number() != nullptr && !is_false(own);
    store_jumps(
        {Outcome::undecided,
         {},
         std::make_shared<const Jumps>(Jumps{.returned = jumps.returned, .result = jumps.result})},
        *scope);
    return holds;
  };
  earlier.broke = Value::truth(false);
  store_jumps({Outcome::undecided, {}, std::make_shared<const Jumps>(earlier)}, *scope);
  try {
    build_loop({circuit_, journal_, *scope, statement.token.where.line}, source);
  } catch (const InputError&) {
    take_jumps(*scope, false);
    throw;
  }
  return take_jumps(*scope, always_returns);
}

}  // namespace pinion::language
