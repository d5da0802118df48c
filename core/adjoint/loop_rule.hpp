// The derivative of a loop within a step.
#pragma once

#include "core/adjoint/reverse.hpp"

namespace pinion::adjoint {

/// The `LoopRule` for all loops. A sweep keeps what it carries, row by row. Any other loop computes
/// its earlier iterations again, if the derivative needs them.
Cotangents loop_cotangents(Term result, const Cotangents& results, const Slots& wanted,
                           const Settings& settings);

}  // namespace pinion::adjoint
