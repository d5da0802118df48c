// Descriptions of a plan as text, for people to read.
#pragma once

#include <string>

#include "allocation/plan.hpp"

namespace pinion::allocation {

/// Summarizes the kernels of each phase, the time blocking, the advice and the memory use. `reason`
/// says why a launch takes `steps_per_launch` steps.
std::string describe(const Plan& plan, std::int64_t steps_per_launch, const std::string& reason);

/// Lists every node of every kernel.
std::string list_kernels(const Plan& plan);

/// Lists the named values and the lines of the model that are fused in each kernel.
std::string list_merges(const Plan& plan);

/// Lists the size of each buffer, and the registers that share it.
std::string list_buffers(const Plan& plan);

/// Lists each application of a user's operator, with its input and output types.
std::string list_user_operators(const Plan& plan);

}  // namespace pinion::allocation
