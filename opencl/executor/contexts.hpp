#pragma once

#include "opencl/executor/executor.hpp"

namespace pinion::opencl {

/// One context for each device, made when it is first needed. Shares of one simulation on the same
/// device need that: a GPU takes turns between contexts, at 140 µs a turn on an H100.
class Contexts;

std::shared_ptr<Contexts> make_contexts();

std::unique_ptr<Executor> make_executor(std::shared_ptr<const Plan> plan, const Device& device,
                                        const Config& config, const Log& log,
                                        std::shared_ptr<Contexts> contexts);

}  // namespace pinion::opencl
