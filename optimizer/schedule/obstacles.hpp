// Finds what keeps a launch from taking several steps, and says what to write instead.
#pragma once

#include "core/ir/rewrite.hpp"
#include "optimizer/kernel/kernel_circuit.hpp"

namespace pinion::optimizer {

/// Returns the operations for which a step needs a whole grid in memory, in the order of the step.
/// The step's domains must have been aligned.
std::vector<Advice> find_step_obstacles(const ir::Computation& step);

/// Does the same for probes that have been through `sample_on_chip`.
std::vector<Advice> find_sample_obstacles(const ir::Computation& samples, std::int64_t grid_cells);

/// Returns advice if a step has so many point lists that they slow it.
std::optional<Advice> find_many_scatters(const ir::Computation& step);

}  // namespace pinion::optimizer
