#pragma once

#include "allocation/executor.hpp"

namespace pinion::actors {

/// Returns an executor that runs a plan for `ScheduleKind::host` through the reference interpreter,
/// on threads of its own.
std::unique_ptr<Executor> make_interpreter_executor(std::shared_ptr<const Plan> plan,
                                                    unsigned threads, bool is_timed);

/// Allocates the slots of the circuit's channels in ordinary, unpinned memory.
ChannelMemory make_channel_memory(const optimizer::KernelCircuit& circuit);

}  // namespace pinion::actors
