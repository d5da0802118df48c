#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "optimizer/kernel/kernel_circuit.hpp"
#include "optimizer/schedule/schedule.hpp"

namespace pinion::optimizer {

/// Collects scheduled computations as the phases of a kernel circuit.
class Assembler {
 public:
  explicit Assembler(KernelCircuit& circuit) : circuit_(circuit) {}

  RegisterId add_register(const Shape& shape, Register::Kind kind);
  ChannelId add_channel(Channel channel);

  /// A phase that leaves root k in `destinations[k]`.
  PhaseId add_phase(std::string name, const Scheduled& scheduled, const RegisterIds& destinations);

  /// The register that receives a state's next value, in every phase that steps.
  RegisterId next_register(RegisterId state);

 private:
  std::uint32_t add_kernel(Kernel kernel, const std::string& phase);
  std::uint32_t add_call(const ir::Call& call);
  std::uint32_t add_table(const std::shared_ptr<const ir::Table>& table);

  KernelCircuit& circuit_;
  std::map<RegisterId, RegisterId> next_of_;
  /// Kernels that differ only in their names are built once.
  std::unordered_multimap<ir::NodeId, std::uint32_t> kernels_by_size_;
};

}  // namespace pinion::optimizer
