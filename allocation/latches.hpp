// A latch is a buffer that temporary registers use in turn.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "optimizer/kernel/kernel_circuit.hpp"

namespace pinion::allocation {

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

/// A latch for each register.
class PrivateLatches final : public LatchAllocator {
 public:
  Latches allocate(const optimizer::KernelCircuit& circuit) const override;
};

/// For a queue that finishes each task before it starts the next. A task may write a latch once all
/// readers of its last tenant were enqueued earlier, so nothing runs in place. In a phase with
/// CPU kernels the order of enqueuing is open, so it must depend on all of those readers.
class InOrderLatches final : public LatchAllocator {
 public:
  Latches allocate(const optimizer::KernelCircuit& circuit) const override;
};

/// For a queue on which a task waits only for those whose results it reads. A task may write a
/// latch only if it depends on all readers of the last tenant. Phases do not overlap.
class OutOfOrderLatches final : public LatchAllocator {
 public:
  Latches allocate(const optimizer::KernelCircuit& circuit) const override;
};

}  // namespace pinion::allocation
