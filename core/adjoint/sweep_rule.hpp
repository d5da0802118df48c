// The derivative of a sweep, which is another sweep in the opposite direction.
#pragma once

#include "core/adjoint/reverse.hpp"
#include "core/ir/sweep.hpp"

namespace pinion::adjoint {

/// Works like a `LoopRule`, for a loop that is this sweep.
Cotangents sweep_cotangents(const ir::LoopAsSweep& sweep, Term result, const Cotangents& results,
                            const Slots& wanted, const Settings& settings);

}  // namespace pinion::adjoint
