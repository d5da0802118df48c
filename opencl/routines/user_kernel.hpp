#pragma once

#include "allocation/plan.hpp"
#include "opencl/device/device.hpp"

namespace pinion::opencl {

/// Builds the plan's user kernels and discards them, so that a faulty one is rejected before a run.
void check_user_kernels(const allocation::Plan& plan, const Device& device, const Config& config);

}  // namespace pinion::opencl
