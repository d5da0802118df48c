#include "core/adjoint/loop_rule.hpp"

#include <numeric>

#include "core/adjoint/repeat.hpp"
#include "core/adjoint/step.hpp"
#include "core/adjoint/sweep_rule.hpp"

namespace pinion::adjoint {
namespace {

Step as_step(Term result) {
  const ir::Computation& body = *result.graph().loop_of(result.id())->body;
  Step step{body, std::vector<std::uint32_t>(body.roots.size()),
            static_cast<std::uint32_t>(result.node().operands.size())};
  std::iota(step.carried.begin(), step.carried.end(), 0);
  return step;
}

Slots places_of(const Cotangents& cotangents) {
  Slots places;
  for (const auto& entry : cotangents) places.insert(entry.first);
  return places;
}

class LoopReverser {
 public:
  LoopReverser(Term result, const Cotangents& results, const Slots& wanted,
               const Settings& settings)
      : result_(result),
        adjoint_(step_, wanted, places_of(results), settings,
                 is_branch_ ? Deferral::inputs : Deferral::all) {
    for (const Shape& shape : adjoint_.sums) {
      const std::size_t k = seeds_.size();
      const bool is_seeded = k < adjoint_.active.size() && results.contains(adjoint_.active[k]);
      seeds_.push_back(is_seeded ? results.at(adjoint_.active[k]) : result.number(0, shape));
    }
    for (const std::uint32_t slot : step_.carried) initial_.push_back(result.operand(slot));
  }

  Cotangents run() const {
    const Terms sums = is_unrolled() ? unrolled() : in_levels();
    Cotangents cotangents = adjoint_.finish.copy_into(graph_, inputs(initial_, {}, sums));
    for (std::size_t k = 0; k < adjoint_.active.size(); ++k)
      add_to(cotangents, adjoint_.active[k], sums[k]);
    return cotangents;
  }

 private:
  bool reads_carried(const ir::Computation& computation) const {
    return intersect(slots_read(computation.graph, computation.roots),
                     {step_.carried.begin(), step_.carried.end()});
  }

  ir::Substitution inputs(const Terms& state, std::optional<Term> iteration,
                          const Terms& sums) const {
    ir::Substitution all;
    for (std::uint32_t slot = 0; slot < step_.slots; ++slot)
      all.inputs[slot] = (slot < state.size() ? state[slot] : result_.operand(slot)).id();
    for (std::size_t k = 0; k < sums.size(); ++k) all.inputs[adjoint_.sum_slot(k)] = sums[k].id();
    if (iteration) all.iteration = iteration->as(ir::Type::integer).id();
    return all;
  }

  Terms copy_of(const ir::Computation& computation, const ir::Substitution& substitution) const {
    Terms roots;
    for (NodeId id : substitute(graph_, computation.graph, computation.roots, substitution))
      roots.emplace_back(graph_, id);
    return roots;
  }
  Terms forward(const Terms& state, Term iteration) const {
    return copy_of(step_.values, inputs(state, iteration, {}));
  }
  Terms backward(const Terms& state, Term iteration, const Terms& sums) const {
    return copy_of(adjoint_.backward, inputs(state, iteration, sums));
  }

  bool is_unrolled() const {
    constexpr std::int64_t max_count = 8;
    constexpr std::int64_t max_operations = 2000;
    return loop_.count && !loop_.condition && !loop_.count_operand && *loop_.count <= max_count &&
           *loop_.count * adjoint_.backward.graph.operation_count() <= max_operations;
  }

  Terms unrolled() const {
    const auto number = [&](std::size_t k) { return result_.number(static_cast<double>(k)); };
    std::vector<Terms> states{initial_};
    while (std::ssize(states) < *loop_.count)
      states.push_back(forward(states.back(), number(states.size() - 1)));
    Terms sums = seeds_;
    for (std::size_t k = states.size(); k-- > 0;) sums = backward(states[k], number(k), sums);
    return sums;
  }

  /// Returns the number of iterations that the loop takes. With a condition, it runs again for
  /// that.
  Term count() const {
    if (!loop_.condition && !loop_.count_operand)
      return result_.number(static_cast<double>(loop_.count.value()));
    if (!loop_.condition) return compute(Op::ceil, result_.operand(*loop_.count_operand));
    ir::OpenLoop open{.loop = loop_};
    if (loop_.count_operand) open.count = result_.operand(*loop_.count_operand).id();
    Terms initial = initial_;
    initial.push_back(result_.number(0));
    return repeat(open, initial,
                  [&](Term iteration, Terms carried) {
                    carried.pop_back();
                    Terms next = forward(carried, iteration);
                    next.push_back(iteration.real() + 1);
                    return next;
                  })
        .back();
  }

  /// With L levels, a loop of n iterations holds L states, and takes about L·n^(1/L)/2 times as
  /// long.
  Terms in_levels() const {
    const Term all = count();
    if (!reads_carried(adjoint_.backward)) {
      const auto body = [&](Term iteration, const Terms& sums) {
        return backward(initial_, all - 1 - iteration.real(), sums);
      };
      return repeat(all, seeds_, body, is_branch_);
    }
    const bool is_short = loop_.count.value_or(65) <= 64;
    const Term ratio = compute(Op::max, result_.number(1),
                               compute(Op::ceil, compute(is_short ? Op::sqrt : Op::cbrt, all)));
    Terms lengths{result_.number(1), ratio};
    if (!is_short) lengths.push_back(ratio * ratio);
    return reversed(lengths, initial_, result_.number(0), all, seeds_);
  }

  /// Goes back over `count` iterations from `first` on, in parts as long as the last of `lengths`.
  Terms reversed(Terms lengths, const Terms& start, Term first, Term count,
                 const Terms& sums) const {
    if (lengths.empty()) return backward(start, first, sums);
    const Term length = lengths.back();
    lengths.pop_back();
    const Term parts = lengths.empty() ? count : compute(Op::ceil, count / length);
    return repeat(parts, sums, [&](Term done, const Terms& carried) {
      const Term skipped = (parts - 1 - done.real()) * length;
      const Terms state = repeat(skipped, start, [&](Term iteration, const Terms& values) {
        return forward(values, first + iteration.real());
      });
      return reversed(lengths, state, first + skipped, compute(Op::min, length, count - skipped),
                      carried);
    });
  }

  Term result_;
  ir::Graph& graph_ = result_.graph();
  const ir::Loop& loop_ = *graph_.loop_of(result_.id());
  Step step_ = as_step(result_);
  /// Whether the loop only skips costly work, which its derivative must skip too.
  bool is_branch_ = loop_.count_operand && !reads_carried(step_.values);
  AdjointStep adjoint_;
  Terms seeds_;
  Terms initial_;
};

}  // namespace

Cotangents loop_cotangents(Term result, const Cotangents& results, const Slots& wanted,
                           const Settings& settings) {
  if (const std::optional<ir::LoopAsSweep> sweep =
          ir::as_sweep(result.graph().call_of(result.id())))
    return sweep_cotangents(*sweep, result, results, wanted, settings);
  return LoopReverser(result, results, wanted, settings).run();
}

}  // namespace pinion::adjoint
