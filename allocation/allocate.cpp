#include "allocation/allocate.hpp"

#include <map>

namespace pinion::allocation {
namespace {

using optimizer::BufferSwap;

/// Handovers form chains, such as previous <- p <- next p. Closing each into a ring gives the
/// buffer that falls free to the register that is written next. A flip-flop is the shortest such
/// ring.
std::vector<BufferSwap> close_rings(const std::vector<BufferSwap>& buffer_swaps) {
  std::map<RegisterId, RegisterId> taker_of;
  std::map<RegisterId, RegisterId> giver_of;
  for (const BufferSwap& swap : buffer_swaps) {
    taker_of[swap.from] = swap.to;
    giver_of[swap.to] = swap.from;
  }
  std::vector<BufferSwap> rotation = buffer_swaps;
  for (const BufferSwap& swap : buffer_swaps) {
    if (giver_of.contains(swap.from)) continue;
    RegisterId last = swap.to;
    while (taker_of.contains(last)) last = taker_of[last];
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
      plan.buffer_bytes.push_back(
          circuit.target.buffer_bytes(circuit.registers[id].buffer_shape()));
    }
  }
  for (const optimizer::Phase& phase : circuit.phases)
    plan.rotations.push_back(close_rings(phase.buffer_swaps));
  plan.circuit = std::move(circuit);
  return plan;
}

}  // namespace pinion::allocation
