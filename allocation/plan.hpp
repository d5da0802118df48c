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

/// All that a device needs to run a circuit, as plain data.
struct Plan {
  optimizer::KernelCircuit circuit{};
  std::vector<std::int64_t> buffer_bytes{};
  /// Each register's buffer, before any phase has run.
  std::vector<BufferId> buffer_of{};
  /// For each phase, how registers trade buffers when it ends: a permutation.
  std::vector<std::vector<optimizer::BufferSwap>> rotations{};

  /// Whether its buffers are safe when each task waits only for those whose results it reads.
  bool is_out_of_order = false;

  std::int64_t device_bytes() const;
};

/// Which buffer each register has, as phases run.
class Binding {
 public:
  explicit Binding(const Plan& plan) : buffer_of_(plan.buffer_of) {}

  BufferId operator[](RegisterId id) const { return buffer_of_[id]; }
  void rotate(const std::vector<optimizer::BufferSwap>& rotation);

 private:
  std::vector<BufferId> buffer_of_;
  std::vector<BufferId> moving_;
};

std::string serialise(const Plan& plan);
Plan deserialise(std::string_view bytes);

}  // namespace pinion::allocation
