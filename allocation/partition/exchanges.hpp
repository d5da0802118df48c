// Plans the sends and receives that carry rows between devices.
#pragma once

#include "allocation/partition/layout.hpp"

namespace pinion::allocation {

/// Returns a circuit for each member. It has only the member's rows of each task, the sends and
/// receives between the tasks, and the rows that the member's buffers store. It has no kernels or
/// tables yet, and its tasks still refer to those of `whole`.
///
/// A member fetches the rows that it lacks just before a task. While they travel, it computes the
/// rows that do not depend on them.
std::vector<optimizer::KernelCircuit> plan_exchanges(const optimizer::KernelCircuit& whole,
                                                     const Layout& layout, std::size_t members);

}  // namespace pinion::allocation
