// The passes over the graph, one to a file. None but `choose_methods`, `simplify` and `contract`
// changes any bits.
#pragma once

#include "core/ir/rewrite.hpp"
#include "optimizer/kernel/kernel_circuit.hpp"
#include "optimizer/kernel/options.hpp"

namespace pinion::optimizer {

using ir::Computation;

/// Settles each `choice`, by shapes, the device and the switches, and never by timing.
Computation choose_methods(const Computation& computation, const Target& target,
                           const Options& options);

/// Folds constants, and drops operations that cannot change a value, NaN and -0 included.
Computation simplify(const Computation& computation, Precision precision);

/// Joins multiplications and additions into `fma`. The choice looks only at a node's operands, so
/// it is the same whatever else is computed, and the OpenCL compiler is forbidden its own.
Computation contract(const Computation& computation);

/// The nodes under `roots` that do not depend on time, and are cheaper to keep than to recompute.
ir::NodeIds find_hoistable(const ir::Graph& graph, const ir::NodeIds& roots);

/// One step: root k is the next value of the input slot `states[k]`.
struct Step {
  Computation next;
  RegisterIds states;
};

/// Copies `roots` as they will be `steps` later, when the slots `states` hold `values`.
ir::NodeIds copy_later(ir::Graph& into, const ir::Graph& from, const ir::NodeIds& roots,
                       const RegisterIds& states, const ir::NodeIds& values, std::int64_t steps);

/// `count` steps as one computation.
Computation unroll(const Step& step, std::int64_t count);

/// The reductions of a step that need nothing but the states it starts with.
ir::NodeIds find_carriable(const Step& step);

/// Makes such reductions into further states, in `slots`. The step before then computes them, while
/// it has their operands at hand, which can save a pass over memory.
Step carry(const Step& step, const ir::NodeIds& reductions, const RegisterIds& slots);

/// Turns each reduction into a tree of blockwise ones, fixed by the shape and the device alone.
Computation split_reductions(const Computation& computation, const Target& target);

/// Evaluates a cheap expression where a load needs it, so that it need not be stored.
Computation inline_loads(const Computation& computation);

}  // namespace pinion::optimizer
