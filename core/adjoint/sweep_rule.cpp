// Whatever a sweep reads or writes becomes a **table** here, with a row for each iteration. Loops
// over such tables are found to be sweeps again.
#include "core/adjoint/sweep_rule.hpp"

#include <numeric>

#include "core/adjoint/repeat.hpp"
#include "core/adjoint/step.hpp"
#include "core/adjoint/transpose.hpp"
#include "core/support/arithmetic.hpp"

namespace pinion::adjoint {
namespace {

using Access = ir::Sweep::Access;

/// Returns one iteration of all lanes. Every read is a fed input.
Step over_lanes(const ir::Sweep& sweep) {
  const ir::Graph& from = sweep.body->graph;
  Step step{rewrite(*sweep.body,
                    [&](ir::Graph& into, NodeId id, const NodeIds& in) -> std::optional<NodeId> {
                      const ir::Node& node = from[id];
                      if (node.op == Op::input)
                        return into.input(node.as<ir::Input>().slot, node.type, sweep.lanes,
                                          ir::Variability::each_step);
                      return in.empty()
                                 ? std::nullopt
                                 : std::optional(node.op == Op::copy ? in[0]
                                                                     : into.scalar_like(node, in));
                    }),
            std::vector<std::uint32_t>(sweep.initial.size()),
            static_cast<std::uint32_t>(sweep.initial.size() + sweep.reads.size())};
  for (NodeId& root : step.values.roots) root = step.values.graph.broadcast(root, sweep.lanes);
  std::iota(step.carried.begin(), step.carried.end(), 0);
  return step;
}

/// Returns the indices of an access for a table, which has the iteration as its first axis.
ir::Indices for_table(const Access& access) {
  ir::Indices indices = access.indices;
  for (ir::Index& index : indices) std::ranges::rotate(index.scales, index.scales.end() - 1);
  return indices;
}

/// Returns the indices of an access that is the same in every iteration, for one row.
ir::Indices for_row(const Access& access) {
  ir::Indices indices = access.indices;
  for (ir::Index& index : indices) index.scales.pop_back();
  return indices;
}

/// Keeps the work that gives a table out of a loop's body, where it could prevent a sweep.
Term in_memory(Term x) {
  const ir::Node& node = x.node();
  const bool could_move =
      ir::is_scalar_op(node.op) || node.op == Op::load || node.op == Op::add_points;
  return could_move && !node.is_uniform() ? compute(Op::store, x) : x;
}

class SweepReverser {
 public:
  SweepReverser(const ir::Sweep& sweep, Term result) : sweep_(sweep), result_(result) {
    for (const Access& read : sweep.reads)
      tables_.emplace(step_.carried.size() + tables_.size(),
                      in_memory(result.operand(read.operand)).load(for_table(read), table_shape_));
  }

  /// `results` are by the places of the sweep's own results.
  Cotangents run(const Cotangents& results, const Slots& wanted, const Settings& settings) {
    Slots varied;
    for (std::uint32_t slot = 0; slot < step_.slots; ++slot) {
      if (wanted.contains(access_of(slot).operand)) varied.insert(slot);
    }
    Cotangents finals;
    Slots seeded;
    for (const auto& [place, g] : results) {
      if (place < sweep_.writes.size()) continue;
      add_to(finals, *seeded.insert(sweep_.finals[place - sweep_.writes.size()]).first, g);
    }
    const AdjointStep adjoint(step_, varied, seeded, settings);
    add_carried_tables(slots_read(adjoint.backward.graph, adjoint.backward.roots));
    for (std::uint32_t k = 0; k < sweep_.writes.size(); ++k)
      tables_.emplace(adjoint.sample_slot(k), results.contains(k)
                                                  ? through_write(k, results.at(k))
                                                  : result_.number(0, table_shape_));
    Terms initial;
    for (const std::uint32_t slot : adjoint.active)
      initial.push_back(finals.contains(slot) ? finals.at(slot) : result_.number(0, sweep_.lanes));
    initial.insert(initial.end(), adjoint.fed.size(), result_.number(0, table_shape_));
    const Terms sums =
        repeat(count(), initial, std::bind_front(&SweepReverser::backward, this, adjoint));

    for (std::size_t k = 0; k < sums.size(); ++k) {
      const bool is_row = k < adjoint.active.size();
      const Access& access =
          access_of(is_row ? adjoint.active[k] : adjoint.fed[k - adjoint.active.size()]);
      add_to(cotangents_, access.operand,
             transpose_load(is_row ? for_row(access) : for_table(access),
                            result_.operand(access.operand).shape(), sums[k], false));
    }
    return cotangents_;
  }

 private:
  const Access& access_of(std::uint32_t slot) const {
    const std::size_t carried = sweep_.initial.size();
    return slot < carried ? sweep_.initial[slot] : sweep_.reads[slot - carried];
  }
  Term count() const { return result_.number(static_cast<double>(sweep_.count)); }

  NodeId row_of(Term table, Term iteration) const {
    NodeIds positions{iteration.id()};
    for (const ir::Index& index : ir::identity_indices(sweep_.lanes))
      positions.push_back(graph_.position(Op::coordinate, index, sweep_.lanes));
    return table.is(0) ? table.number(0, sweep_.lanes).id() : graph_.lookup(table.id(), positions);
  }

  Term with_row(Term table, Term iteration, Term row) const {
    const std::size_t rank = table_shape_.size();
    return table.with(
        graph_.add({Op::place,
                    ir::field_element,
                    table_shape_,
                    {table.id(), row.reshape(joined({1}, sweep_.lanes)).id(), iteration.id()},
                    ir::Place{{Shape(rank), Shape(rank, 1)}, {0}}}));
  }

  ir::Substitution rows_at(Term iteration) const {
    ir::Substitution rows{.iteration = iteration.id()};
    for (const auto& [slot, table] : tables_) rows.inputs[slot] = row_of(table, iteration);
    return rows;
  }

  /// Sweeps forward, and keeps what each iteration starts from, for the slots that are needed.
  void add_carried_tables(Slots needed) {
    const std::size_t carried = step_.carried.size();
    std::erase_if(needed, [&](std::uint32_t slot) { return slot >= carried; });
    Terms initial;
    for (const Access& access : sweep_.initial)
      initial.push_back(result_.operand(access.operand).load(for_row(access), sweep_.lanes));
    initial.insert(initial.end(), needed.size(), result_.number(0, table_shape_));
    const Terms finals = repeat(count(), initial, [&](Term iteration, const Terms& values) {
      ir::Substitution state = rows_at(iteration);
      for (const std::uint32_t slot : step_.carried) state.inputs[slot] = values[slot].id();
      step_.advance(graph_, state);
      Terms next;
      for (const std::uint32_t slot : step_.carried) next.emplace_back(graph_, state.inputs[slot]);
      for (const std::uint32_t slot : needed)
        next.push_back(with_row(values[next.size()], iteration, values[slot]));
      return next;
    });
    for (auto table = finals.begin() + static_cast<std::ptrdiff_t>(carried);
         const std::uint32_t slot : needed)
      tables_.emplace(slot, *table++);
  }

  /// Returns the cotangents of the values that a write stores, and passes on those of the cells
  /// that it leaves. Several lanes may store the same value in one cell.
  Term through_write(std::size_t place, Term g) {
    const Access& write = sweep_.writes[place];
    const Term writers =
        transpose_load(for_table(write), g.shape(), g.number(1, table_shape_), false);
    add_to(cotangents_, write.operand, select(is_zero(writers), g, 0));
    return in_memory(g / compute(Op::max, writers, g.number(1)))
        .load(for_table(write), table_shape_);
  }

  Terms backward(const AdjointStep& adjoint, Term done, const Terms& sums) const {
    const NodeId last = graph_.constant(static_cast<double>(sweep_.count - 1), ir::Type::integer);
    const Term iteration = done.with(last) - done;
    ir::Substitution inputs = rows_at(iteration);
    for (std::size_t k = 0; k < adjoint.active.size(); ++k)
      inputs.inputs[adjoint.sum_slot(k)] = sums[k].id();
    Terms next;
    for (NodeId id : substitute(graph_, adjoint.backward.graph, adjoint.backward.roots, inputs)) {
      const Term value(graph_, id);
      next.push_back(next.size() < adjoint.active.size()
                         ? value
                         : with_row(sums[next.size()], iteration, value));
    }
    return next;
  }

  const ir::Sweep& sweep_;
  Term result_;
  ir::Graph& graph_ = result_.graph();
  Step step_ = over_lanes(sweep_);
  Shape table_shape_ = joined({sweep_.count}, sweep_.lanes);
  /// The table for each input slot of the adjoint step.
  Cotangents tables_;
  Cotangents cotangents_;
};

}  // namespace

Cotangents sweep_cotangents(const ir::LoopAsSweep& sweep, Term result, const Cotangents& results,
                            const Slots& wanted, const Settings& settings) {
  const auto& what = std::get<ir::Sweep>(sweep.call->what);
  const auto lanes = static_cast<double>(element_count(what.lanes));
  Cotangents own;
  for (const auto& [place, g] : results) {
    const std::uint32_t moved = sweep.results[place];
    if (moved < what.writes.size()) {
      own.emplace(moved, g);
    } else if (element_count(g.shape()) == element_count(what.lanes)) {
      own.emplace(moved, g.reshape(what.lanes));
    } else {
      // Every lane has carried the same number.
      own.emplace(moved, (1 / lanes * g.reshape({})).broadcast(what.lanes));
    }
  }
  return SweepReverser(what, result).run(own, wanted, settings);
}

}  // namespace pinion::adjoint
