#pragma once

#include <pinion/runner.hpp>

#include "core/circuit/finite_guard.hpp"
#include "core/support/stopwatch.hpp"

namespace pinion::runner {

/// Finds the first NaN or infinity in a run's states. It reads the circuit's guard at intervals.
/// With `Guard::persist` it also keeps a snapshot of finite states, from which it replays the steps
/// to find the exact time.
class FiniteCheck {
 public:
  /// Adds the guard to the circuit.
  FiniteCheck(Circuit& circuit, Guard guard);

  Guard guard() const { return guard_; }

  /// Adds the guard's own state to a checkpoint from a file, so that it fits the guarded circuit.
  void add_guard_state(Checkpoint& checkpoint) const;
  /// Removes the guard's own state, so that the checkpoint fits the circuit without a guard too.
  static void remove_guard_state(Checkpoint& checkpoint);

  /// Gives the states with which the run starts, or null if it starts from a reset. A replay starts
  /// there too, until a later snapshot has been taken.
  void set_start(std::shared_ptr<const Checkpoint> start);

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
  void rewind_and_step(const Simulation& simulation, std::int64_t time) const;
  std::int64_t replay(const Simulation& simulation) const;

  Guard guard_;
  /// The states from which a replay starts. If it is null, a replay starts from a reset.
  std::shared_ptr<const Checkpoint> snapshot_;
  /// How long it takes to make a snapshot.
  double snapshot_seconds_ = 0;
  Stopwatch since_snapshot_;
  std::int64_t finite_until_ = -1;
  std::int64_t next_check_ = 0;
};

}  // namespace pinion::runner
