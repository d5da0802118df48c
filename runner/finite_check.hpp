#pragma once

#include <pinion/runner.hpp>

#include "core/circuit/finite_guard.hpp"
#include "runner/replay.hpp"

namespace pinion::runner {

/// Finds the first NaN or infinity in a run's states. It reads the circuit's guard at intervals.
/// With `Guard::persist` it keeps the snapshot of a replay at finite states, and repeats the steps
/// from there to find the exact time.
class FiniteCheck {
 public:
  /// Adds the guard to the circuit.
  FiniteCheck(Circuit& circuit, Guard guard, Replay& replay);

  Guard guard() const { return guard_; }

  /// Adds the guard's own states to a checkpoint from a file, so that it fits the guarded circuit.
  void add_guard_states(Checkpoint& checkpoint) const;
  /// Removes the guard's own states, so that the checkpoint fits the circuit without a guard too.
  void remove_guard_states(Checkpoint& checkpoint) const;

  /// The time by which `passes` should be called again.
  std::int64_t next_check() const { return next_check_; }
  /// The time up to which all states are known to have been finite, or -1 before the first check.
  std::int64_t finite_until() const { return finite_until_; }

  /// Returns whether all states are still finite, and if so plans the next check, at most
  /// `max_steps` later.
  bool passes(const Simulation& simulation, std::int64_t max_steps);

  /// Finds the first element that was not finite, after `passes` has returned false, and returns
  /// it as the run's result. The simulation is left with the states of that time.
  RunResult locate(const Simulation& simulation) const;

 private:
  std::vector<std::string> guard_states() const;
  std::int64_t first_bad_time(const Simulation& simulation) const;

  std::shared_ptr<const detail::CircuitData> circuit_;
  Guard guard_;
  Replay& replay_;
  std::int64_t finite_until_ = -1;
  std::int64_t next_check_ = 0;
};

}  // namespace pinion::runner
