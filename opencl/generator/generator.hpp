// Generates OpenCL C for kernels, without needing a device.
#pragma once

#include <string>
#include <vector>

#include "optimizer/kernel/kernel.hpp"
#include "optimizer/kernel/target.hpp"

namespace pinion::opencl {

/// Returns the source of one program that has these kernels, after any other `text`.
std::string generate(const std::vector<const optimizer::Kernel*>& kernels,
                     const optimizer::Target& target, std::string text = {});

}  // namespace pinion::opencl
