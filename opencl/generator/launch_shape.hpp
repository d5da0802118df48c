// How a generated kernel is launched: its name in the program, and its work-groups.
#pragma once

#include <string>

#include "optimizer/kernel/kernel.hpp"

namespace pinion::opencl {

std::string entry_point(const optimizer::Kernel& kernel);
/// Returns the name that a kernel has as a function of a resident kernel.
std::string function_name(const optimizer::Kernel& kernel);
std::int64_t group_size(const optimizer::Kernel& kernel);
/// Returns how many work-groups cover a region of the kernel's domain.
std::int64_t group_count(const optimizer::Kernel& kernel, const optimizer::Region& region);

}  // namespace pinion::opencl
