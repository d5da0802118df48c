// Schedules the body of each loop as a step, so that its iterations are time-blocked or resident.
#pragma once

#include "optimizer/schedule/pass_list.hpp"

namespace pinion::optimizer {

/// Gives each loop among a computation's kernels the kernels of its body, and counts its time.
void schedule_loops(KernelSequence& sequence, const ir::Graph& graph, const PassContext& context,
                    PassLog& log);

}  // namespace pinion::optimizer
