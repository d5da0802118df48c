// Assigns temporary registers to latches. A latch is a buffer that several of them use, one after
// another.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "optimizer/kernel/kernel_circuit.hpp"

namespace pinion::allocation {

/// The size of each latch, and the latch of each temporary register.
struct Latches {
  std::vector<std::int64_t> bytes{};
  std::map<optimizer::RegisterId, std::size_t> latch_of{};
};

/// Decides which temporary registers share a latch. What is safe depends on the order in which a
/// device may run the tasks.
class LatchAllocator {
 public:
  virtual ~LatchAllocator() = default;
  virtual Latches allocate(const optimizer::KernelCircuit& circuit) const = 0;
};

/// Gives each temporary register a latch of its own.
class PrivateLatches final : public LatchAllocator {
 public:
  Latches allocate(const optimizer::KernelCircuit& circuit) const override;
};

/// Shares latches on a queue that finishes each task before it starts the next. A task may write a
/// latch once all readers of the latch's previous value were enqueued earlier, so nothing runs in
/// place. In a phase with CPU kernels the order of enqueuing is not fixed, so there the task must
/// depend on all of those readers.
class InOrderLatches final : public LatchAllocator {
 public:
  Latches allocate(const optimizer::KernelCircuit& circuit) const override;
};

/// Shares latches on a queue where a task waits only for the tasks whose results it reads. A task
/// may write a latch only if it depends on all readers of the latch's previous value. Phases do not
/// overlap.
class OutOfOrderLatches final : public LatchAllocator {
 public:
  Latches allocate(const optimizer::KernelCircuit& circuit) const override;
};

}  // namespace pinion::allocation
