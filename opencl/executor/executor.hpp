// The executor that runs a plan on an OpenCL device.
#pragma once

#include <memory>

#include "allocation/executor.hpp"
#include "core/support/log.hpp"
#include "opencl/device/device.hpp"

namespace pinion::opencl {

/// Holds one OpenCL context for each device, created on first use. Shards of one simulation on the
/// same device must share a context, because a GPU switches between contexts slowly: 140 µs a
/// switch on an H100.
class Contexts;

std::shared_ptr<Contexts> make_contexts();
/// Returns the same contexts, for simulations that pass many stored arrays between them. The
/// buffers that those free are used again, and are released only with the result.
std::shared_ptr<Contexts> with_spare_buffers(std::shared_ptr<Contexts> contexts);

/// Returns pinned memory, from which a device uploads a halo without another copy.
SharedBytes take_halo_memory(Contexts& contexts, const Device& device, std::size_t bytes);

/// Returns an executor whose first `prepare` takes its context from `contexts`. `regions` cuts
/// every launch into that many parts along the first axis, which changes no bits.
std::unique_ptr<Executor> make_executor(std::shared_ptr<const Plan> plan, const Device& device,
                                        const Config& config, const Log& log,
                                        std::int64_t regions = 1,
                                        std::shared_ptr<Contexts> contexts = make_contexts());

/// Returns an executor for one shard of a plan, whose loops its caller runs.
std::unique_ptr<Executor> make_shard_executor(std::shared_ptr<const Plan> plan,
                                              const Device& device, const Config& config,
                                              const Log& log, std::shared_ptr<Contexts> contexts);

}  // namespace pinion::opencl
