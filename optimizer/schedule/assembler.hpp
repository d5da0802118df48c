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
  /// No launch of the circuit's phases takes more than `max_steps`.
  Assembler(KernelCircuit& circuit, std::int64_t max_steps)
      : circuit_(circuit), max_steps_(max_steps) {}

  RegisterId add_register(const Shape& shape, Register::Kind kind, const NumberFormat& format = {});
  ChannelId add_channel(Channel channel);
  // These return a task's subject. The first three reuse an equal one.
  std::uint32_t add_kernel(Kernel kernel, const std::string& phase);
  std::uint32_t add_call(const ir::Call& call);
  std::uint32_t add_table(const std::shared_ptr<const ir::TableValues>& table);
  std::uint32_t add_loop(Repeat loop);
  const Register& plane(RegisterId id) const { return circuit_.registers[id]; }

  /// Adds a candidate as a phase. One that steps writes each state's next register, and swaps it
  /// with the state's own when it ends.
  PhaseId add_phase(const Candidate& candidate);

 private:
  /// Returns the register that receives a state's next value, in every phase that steps.
  RegisterId next_register(RegisterId state);
  /// Returns the registers that receive the candidate's roots, and notes them in its phase.
  RegisterIds add_destinations(const Candidate& candidate, Phase& phase);
  /// Returns how often a launch should repeat a phase that is one resident kernel.
  std::int64_t repeats_for(const Phase& phase) const;

  KernelCircuit& circuit_;
  std::int64_t max_steps_;
  std::map<RegisterId, RegisterId> next_of_;
  /// The kernels by their number of nodes, to find one that differs only in its name and reuse it.
  std::unordered_multimap<ir::NodeId, std::uint32_t> kernels_by_size_;
};

}  // namespace pinion::optimizer
