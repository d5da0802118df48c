#pragma once

#include <string>

#include "allocation/plan.hpp"

namespace pinion::allocation {

/// For people: the kernels of each phase, the time blocking and the memory.
std::string describe(const Plan& plan);

/// Every node of every kernel.
std::string list_kernels(const Plan& plan);

/// The named values and the lines of the model in each kernel.
std::string list_merges(const Plan& plan);

/// The size of each buffer, and the registers that share it.
std::string list_buffers(const Plan& plan);

/// Each application of a user's operator, with its types.
std::string list_user_operators(const Plan& plan);

}  // namespace pinion::allocation
