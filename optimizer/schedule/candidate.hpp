#pragma once

#include <string>

#include "optimizer/passes/passes.hpp"
#include "optimizer/schedule/schedule.hpp"

namespace pinion::optimizer {

/// One way to compute a phase. The optimizer says what it wants in the first members, and the
/// passes fill in the rest. It schedules several candidates for stepping, and keeps the fastest.
struct Candidate {
  /// The phase's name, such as "steps4" or "probe_mass".
  std::string name{};
  /// The passes rewrite these.
  Assignments assignments{};
  /// The formats of the registers that it reads and writes.
  RegisterFormats formats{};
  /// How many steps the phase takes. 0 is for a phase whose assignments are not a step.
  std::int64_t steps = 0;
  /// Reductions of the step for `carry`, and a new register for each.
  ir::NodeIds carried{};
  RegisterIds carry_registers{};
  /// Values of the states that the phase is to keep after each step. They become further roots.
  Computation samples{};
  /// Whether to try `fuse_restrictions` and `align_domains`.
  bool aligns = false;
  /// Whether small kernels may become resident kernels.
  bool may_be_resident = false;

  /// Whether either of the passes that `aligns` asks for has changed anything.
  bool is_aligned = false;
  /// For the states that only take over another state's value.
  std::vector<BufferSwap> buffer_swaps{};
  KernelSequence sequence{};
  /// False if its steps do not fit on chip together. It then has no kernels.
  bool fits = true;

  double seconds_per_step() const { return sequence.seconds / static_cast<double>(steps); }
};

/// A candidate that takes one or more steps in a launch.
using TimeBlock = Candidate;

/// Returns the name of the phase that takes so many steps: "step", "steps2", and so on.
inline std::string phase_name(std::int64_t steps) {
  return steps == 1 ? "step" : "steps" + std::to_string(steps);
}

}  // namespace pinion::optimizer
