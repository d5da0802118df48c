// An observer is a small state on which no grid depends, such as a running sum of misfits. It can
// take its values from the grids as a recording does, and so need not end a launch.
#pragma once

#include "optimizer/passes/passes.hpp"

namespace pinion::optimizer {

/// Returns a step whose observers read the grids through sinks, if all its obstacles are theirs and
/// that removes them. `aligned` is the same step after the passes.
std::optional<Assignments> observe_on_chip(const Assignments& step, const Assignments& aligned,
                                           const Target& target);

}  // namespace pinion::optimizer
