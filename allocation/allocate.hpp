#pragma once

#include "allocation/latches.hpp"
#include "allocation/plan.hpp"

namespace pinion::allocation {

/// Assigns a buffer to each register, and returns the plan. No memory is allocated.
Plan allocate(optimizer::KernelCircuit circuit, const LatchAllocator& allocator);

}  // namespace pinion::allocation
