// The result of compiling a circuit: kernels and phases, and the buffers of their registers.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "optimizer/kernel/kernel_circuit.hpp"

namespace pinion::allocation {

using optimizer::PhaseId;
using optimizer::RegisterId;
using optimizer::RegisterIds;
using BufferId = std::uint32_t;

/// Everything that a device needs to run a circuit, as plain data.
struct Plan {
  optimizer::KernelCircuit circuit{};
  std::vector<std::int64_t> buffer_bytes{};
  /// Each register's buffer, before any phase has run.
  std::vector<BufferId> buffer_of{};
  /// For each phase, the permutation by which registers trade buffers when the phase ends.
  std::vector<std::vector<optimizer::BufferSwap>> rotations{};

  /// Whether the sharing of buffers is safe when each task waits only for the tasks whose results
  /// it reads.
  bool is_out_of_order = false;
};

/// Tracks which buffer each register has, as phases run and swap them.
class Binding {
 public:
  explicit Binding(const Plan& plan) : buffer_of_(plan.buffer_of) {}

  BufferId operator[](RegisterId id) const { return buffer_of_[id]; }
  void rotate(const std::vector<optimizer::BufferSwap>& rotation);
  /// Trades the buffers that a pass of a loop does.
  void swap(const optimizer::Repeat& loop) {
    for (const auto& [to, from] : loop.buffer_swaps) std::swap(buffer_of_[to], buffer_of_[from]);
  }

 private:
  std::vector<BufferId> buffer_of_;
  std::vector<BufferId> moving_;
};

std::string serialise(const Plan& plan);
Plan deserialise(std::string_view bytes);

}  // namespace pinion::allocation
