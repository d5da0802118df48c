#pragma once

#include <unordered_map>

#include "optimizer/schedule/assembler.hpp"

namespace pinion::optimizer {

/// Appends a candidate's kernels to a phase as tasks, and gives their values registers.
class TaskWriter {
 public:
  /// `destinations` are the registers of the candidate's roots.
  TaskWriter(Assembler& assembler, Phase& phase, const Candidate& candidate,
             const RegisterIds& destinations);

  void write();

 private:
  RegisterId place(ir::NodeId id);
  void upload(ir::NodeId table);
  void write_launch(const FusedKernel& fused);
  void write_call(const FusedKernel& fused);
  void write_loop(const FusedKernel& fused, bool is_enclosed);
  /// Writes one part of a loop. `slots` has the register of each of its input slots.
  void write_part(const Candidate& part, const RegisterIds& slots, const RegisterIds& destinations,
                  bool is_enclosed);

  Assembler& assembler_;
  Phase& phase_;
  const Candidate& candidate_;
  const ir::Graph& graph_;
  std::unordered_map<ir::NodeId, RegisterId> register_of_;
  /// In a loop, the register of each input slot. In a phase, a slot is a register's number.
  const RegisterIds* slots_ = nullptr;
  /// Whether all tasks are part of a resident kernel that began earlier.
  bool is_enclosed_ = false;
};

}  // namespace pinion::optimizer
