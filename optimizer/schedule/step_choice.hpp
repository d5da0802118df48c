// Chooses how a circuit steps: how one step is computed, and how many a launch takes.
#pragma once

#include "optimizer/schedule/time_blocking.hpp"

namespace pinion::optimizer {

struct StepChoice {
  CircuitParts parts{};
  /// The fastest single step, as it was asked for and as it was scheduled.
  Candidate wanted{};
  TimeBlock single{};
  /// The reductions that `single` carries, which the phase "prime" computes for the first step.
  Assignments carried{};
  /// What in the step keeps a launch from taking several.
  std::vector<Advice> obstacles{};
  /// The step as a time block takes it, if it has states that only observe the grids.
  std::optional<Assignments> with_observers{};
  /// All time blocks that fit, shortest first, and those to step with, longest first.
  std::vector<TimeBlock> blocks{};
  std::vector<TimeBlock> chosen{};

  const TimeBlock& fastest() const { return chosen.empty() ? single : chosen[0]; }
  /// Returns the request from which `schedule_blocks` makes the time blocks.
  Candidate wanted_for_blocks() const {
    return {.name = wanted.name,
            .assignments = with_observers.value_or(parts.step),
            .formats = wanted.formats,
            .steps = 1,
            .aligns = true,
            .may_be_resident = wanted.may_be_resident};
  }
};

/// Schedules each way of hoisting, and returns the fastest. With `needs_each_time`, no launch takes
/// more than one step.
StepChoice choose_steps(std::vector<CircuitParts> hoistings, bool needs_each_time,
                        const PassContext& context, PassLog& log);

/// Says why a launch takes as many steps as it does, unless a port is the reason.
std::string explain_time_blocking(const StepChoice& choice, const PassContext& context);

}  // namespace pinion::optimizer
