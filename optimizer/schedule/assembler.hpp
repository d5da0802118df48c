#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "optimizer/kernel/kernel_circuit.hpp"
#include "optimizer/schedule/candidate.hpp"

namespace pinion::optimizer {

/// Collects scheduled candidates as the phases of a kernel circuit.
class Assembler {
 public:
  explicit Assembler(KernelCircuit& circuit) : circuit_(circuit) {}

  RegisterId add_register(const Shape& shape, Register::Kind kind);
  ChannelId add_channel(Channel channel);

  /// Adds a candidate as a phase. One that steps writes each state's next register, and swaps it
  /// with the state's own when it ends.
  PhaseId add_phase(const Candidate& candidate);

 private:
  /// Returns the register that receives a state's next value, in every phase that steps.
  RegisterId next_register(RegisterId state);
  std::uint32_t add_kernel(Kernel kernel, const std::string& phase);
  std::uint32_t add_call(const ir::Call& call);
  std::uint32_t add_table(const std::shared_ptr<const ir::Numbers>& table);

  KernelCircuit& circuit_;
  std::map<RegisterId, RegisterId> next_of_;
  /// The kernels by their number of nodes, to find one that differs only in its name and reuse it.
  std::unordered_multimap<ir::NodeId, std::uint32_t> kernels_by_size_;
};

}  // namespace pinion::optimizer
