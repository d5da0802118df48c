#include "allocation/allocate.hpp"

#include <map>

namespace pinion::allocation {
namespace {

using optimizer::BufferSwap;

/// Buffer swaps form chains, such as previous <- p <- next p. Closing each chain into a ring gives
/// the buffer that becomes free to the register that is written next. Double buffering is the
/// shortest such ring.
std::vector<BufferSwap> close_rings(const std::vector<BufferSwap>& buffer_swaps) {
  std::map<RegisterId, RegisterId> receiver_of;
  std::map<RegisterId, RegisterId> source_of;
  for (const BufferSwap& swap : buffer_swaps) {
    receiver_of[swap.from] = swap.to;
    source_of[swap.to] = swap.from;
  }
  std::vector<BufferSwap> rotation = buffer_swaps;
  for (const BufferSwap& swap : buffer_swaps) {
    if (source_of.contains(swap.from)) continue;
    RegisterId last = swap.to;
    while (receiver_of.contains(last)) last = receiver_of[last];
    rotation.push_back({swap.from, last});
  }
  return rotation;
}

}  // namespace

Plan allocate(optimizer::KernelCircuit circuit, const LatchAllocator& allocator) {
  const Latches latches = allocator.allocate(circuit);
  Plan plan{.buffer_bytes = latches.bytes};
  for (RegisterId id = 0; id < circuit.registers.size(); ++id) {
    const auto latch = latches.latch_of.find(id);
    if (latch != latches.latch_of.end()) {
      plan.buffer_of.push_back(static_cast<BufferId>(latch->second));
    } else {
      plan.buffer_of.push_back(static_cast<BufferId>(plan.buffer_bytes.size()));
      plan.buffer_bytes.push_back(circuit.buffer_bytes(id));
    }
  }
  for (const optimizer::Phase& phase : circuit.phases)
    plan.rotations.push_back(close_rings(phase.buffer_swaps));
  plan.circuit = std::move(circuit);
  return plan;
}

}  // namespace pinion::allocation
