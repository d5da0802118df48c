// Plans the sends and receives that carry cells between devices.
#pragma once

#include "allocation/partition/layout.hpp"

namespace pinion::allocation {

/// Returns a circuit for each member. It has only the member's region of each task, the sends and
/// receives between the tasks, and the ranges that the member's buffers store. It has no kernels or
/// tables yet, and its tasks still refer to those of `whole`.
///
/// A member fetches the cells that it lacks just before a task. While they travel, it computes the
/// cells that do not depend on them. It receives its part of a large table a piece at a time.
std::vector<optimizer::KernelCircuit> plan_exchanges(const optimizer::KernelCircuit& whole,
                                                     const Layout& layout, std::size_t members);

}  // namespace pinion::allocation
