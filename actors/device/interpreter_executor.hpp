#pragma once

#include "allocation/executor.hpp"

namespace pinion::actors {

/// Runs a plan for the host style through the reference interpreter, on threads of its own.
std::unique_ptr<Executor> make_interpreter_executor(std::shared_ptr<const Plan> plan,
                                                    unsigned threads, bool is_timed);

/// In ordinary memory.
ChannelMemory make_channel_memory(const optimizer::KernelCircuit& circuit);

}  // namespace pinion::actors
