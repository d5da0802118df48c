// Generates OpenCL C for kernels, without needing a device.
#pragma once

#include <string>
#include <vector>

#include "optimizer/kernel/kernel.hpp"
#include "optimizer/kernel/target.hpp"

namespace pinion::opencl {

/// Returns the source of one program that has these kernels.
std::string generate(const std::vector<const optimizer::Kernel*>& kernels,
                     const optimizer::Target& target);

std::string entry_point(const optimizer::Kernel& kernel);
std::int64_t group_size(const optimizer::Kernel& kernel);
/// Returns how many work-groups cover `length` positions of the first axis.
std::int64_t group_count(const optimizer::Kernel& kernel, std::int64_t length);

}  // namespace pinion::opencl
