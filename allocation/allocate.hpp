#pragma once

#include "allocation/latches.hpp"
#include "allocation/plan.hpp"

namespace pinion::allocation {

/// Gives each register a buffer. It only plans: nothing is allocated.
Plan allocate(optimizer::KernelCircuit circuit, const LatchAllocator& allocator);

}  // namespace pinion::allocation
