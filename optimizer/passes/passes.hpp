// The passes that rewrite a computation, one to a file. schedule/pass_list.cpp has their order.
// Only those that run once for a circuit can change any bits.
#pragma once

#include "core/ir/cell_choice.hpp"
#include "core/ir/rewrite.hpp"
#include "optimizer/kernel/kernel_circuit.hpp"
#include "optimizer/kernel/options.hpp"

namespace pinion::optimizer {

using ir::Computation;

/// Settles each `choice`, by shapes, the device and the switches, and never by timing. It also
/// removes the gradient rules.
Computation choose_methods(const Computation& computation, const Target& target,
                           const Options& options);

/// Folds constants, and drops operations that cannot change a value, NaN and -0 included.
Computation simplify(const Computation& computation);

/// Replaces each loop that is a sweep with one.
Computation find_sweeps(const Computation& computation);

/// Replaces each `place` with a load of its patch, and a choice by position.
Computation expand_places(const Computation& computation);

/// Computes the patch of an update from lines and cells that keep the grid's axes, with length 1.
/// `align_domains` can then make stencils of `u[:, 0] = u[:, 1]` and `u[i, j] += s`.
Computation restore_axes(const Computation& computation);

/// Turns the reductions that have many results into loops in each cell, fixed by the shape and the
/// device alone.
Computation fold_reductions(const Computation& computation, const Target& target);

/// Joins multiplications and additions into `fma`. The choice looks only at a node's operands, so
/// it is the same whatever else is computed. The OpenCL compiler may make no such choice itself.
Computation contract(const Computation& computation);

/// Values to compute together: root k goes to the register `destinations[k]`. If the destinations
/// are states, it is a step, and the roots are their next values.
struct Assignments {
  Computation values{};
  RegisterIds destinations{};

  /// Appends copies of `nodes`, which belong to another graph.
  void add(const ir::Graph& from, const ir::NodeIds& nodes, const RegisterIds& registers) {
    const ir::NodeIds copies = rewrite_into(values.graph, from, nodes);
    values.roots.insert(values.roots.end(), copies.begin(), copies.end());
    destinations.insert(destinations.end(), registers.begin(), registers.end());
  }
};

/// Copies `roots` as they will be `steps` later, when the slots `states` hold `values`.
ir::NodeIds copy_later(ir::Graph& into, const ir::Graph& from, const ir::NodeIds& roots,
                       const RegisterIds& states, const ir::NodeIds& values, std::int64_t steps);

/// Chains `count` steps into one computation, with the same destinations. Further roots follow
/// theirs: for each step in turn, the values that `samples` has after it.
Computation unroll(const Assignments& step, std::int64_t count, const Computation& samples);

/// Makes probes read the grids through sinks, so that they can follow steps that store no grid.
Computation sample_on_chip(const Computation& probes, const Target& target,
                           std::int64_t grid_cells);

/// Returns the reductions of a step that need nothing but the states that it starts with.
ir::NodeIds find_carriable(const Assignments& step);

/// Makes such reductions into further states, in `slots`. The step before then computes them while
/// it has their operands on chip, which can save a pass over memory.
Assignments carry(const Assignments& step, const ir::NodeIds& reductions, const RegisterIds& slots);

/// Removes from a step each state whose next value is what a state of its format holds now, as in
/// `previous <== u`. Returns the swaps of buffers that do the same without a copy.
std::vector<BufferSwap> remove_delays(Assignments& step, const RegisterFormats& formats);

/// Sends the operand of each reduction through memory, so that nothing is fused into a reduction.
Computation isolate_reductions(const Computation& computation);

/// Computes each sum of strided slices on the fine grid, and stores only the coarse result. Returns
/// nothing if there are no such slices.
std::optional<Computation> fuse_restrictions(const Computation& computation);

/// Which loads `inline_loads` leaves alone, because windows will serve them.
struct OnChipLoads {
  /// Those between nodes of like shapes, which `align_domains` turns into stencils.
  bool slices = false;
  /// The stencils that lead to a reduction.
  bool reduced_stencils = false;
};

/// Evaluates a cheap expression where a load needs it, so that it need not be stored.
Computation inline_loads(const Computation& computation, OnChipLoads on_chip = {});

/// Computes nodes of nearly equal shapes in one common box, so that the slices between them are
/// stencils, and updates are choices by position. An input or a root may then be larger than its
/// register. Returns nothing if there are no such nodes.
std::optional<Computation> align_domains(const Computation& computation);

/// Replaces each update with a load of its patch, and a choice by position.
void expand_updates(Computation& computation);

/// Turns each reduction into a tree of blockwise ones, fixed by the shape and the device alone.
Computation split_reductions(const Computation& computation, const Target& target);

/// Gives each loop its own copy of the initial values that it carries, since it writes over them.
void separate_loops(Computation& computation);

/// Gives each input the format of its register, and widens what a call cannot read as codes. No
/// pass may rewrite the graph afterwards, since that can drop a format.
void apply_formats(Computation& computation, const RegisterFormats& formats);

/// Puts a copy in place of each root that is an input, a constant, a loop's result or a repeat of
/// another root, since each root gets a register of its own, or that lacks its register's format.
void separate_roots(Assignments& assignments, const RegisterFormats& formats);

}  // namespace pinion::optimizer
