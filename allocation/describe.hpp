#pragma once

#include <string>

#include "allocation/plan.hpp"

namespace pinion::allocation {

/// For people: the kernels of each phase, the time blocking and the memory.
std::string describe(const Plan& plan);

/// Every node of every kernel.
std::string list_kernels(const Plan& plan);

}  // namespace pinion::allocation
