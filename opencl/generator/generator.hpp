// OpenCL C for kernels. It needs no device.
#pragma once

#include <string>
#include <vector>

#include "optimizer/kernel/kernel.hpp"
#include "optimizer/kernel/target.hpp"

namespace pinion::opencl {

/// One program, with these kernels.
std::string generate(const std::vector<const optimizer::Kernel*>& kernels,
                     const optimizer::Target& target);

std::string entry_point(const optimizer::Kernel& kernel);
std::int64_t group_size(const optimizer::Kernel& kernel);
/// The work-groups for so many positions of the first axis.
std::int64_t group_count(const optimizer::Kernel& kernel, std::int64_t length);

}  // namespace pinion::opencl
