// The executor that runs a plan on an OpenCL device.
#pragma once

#include <memory>

#include "allocation/executor.hpp"
#include "core/support/log.hpp"
#include "opencl/device/device.hpp"

namespace pinion::opencl {

/// Returns an executor whose OpenCL context is created by its first `prepare`. `regions` cuts every
/// launch into that many parts along the first axis, which changes no bits.
std::unique_ptr<Executor> make_executor(std::shared_ptr<const Plan> plan, const Device& device,
                                        const Config& config, const Log& log,
                                        std::int64_t regions = 1);

}  // namespace pinion::opencl
