#pragma once

#include <optional>
#include <pinion/simulation.hpp>

#include "core/circuit/finite_guard.hpp"
#include "core/support/stopwatch.hpp"

namespace pinion::cli {

struct BlowUp {
  std::int64_t time;
  /// With the field and the position.
  std::string message;
};

/// `--check-finite`. It looks at the guard now and then, and keeps a good state to replay from.
class FiniteCheck {
 public:
  /// Adds the guard to the circuit, and its counter to the checkpoint, which may be null.
  FiniteCheck(Circuit& circuit, Guard guard, std::shared_ptr<Checkpoint> resumed);

  Guard guard() const { return guard_; }

  /// The latest time at which to look again.
  std::int64_t due() const { return due_; }
  /// The one up to which all states have been finite.
  std::int64_t good_until() const { return good_until_; }

  /// Whether they still are. The next look comes within `most_steps`.
  bool passes(const Simulation& simulation, std::int64_t max_steps);

  /// After a look has failed. The simulation is left with the states of that time.
  BlowUp locate(const Simulation& simulation) const;

  /// Drops what the guard has added.
  static void clean(Checkpoint& checkpoint);

 private:
  void rewind_and_step(const Simulation& simulation, std::int64_t time) const;
  std::int64_t replay(const Simulation& simulation) const;

  Guard guard_;
  /// Without one, a replay starts from a reset.
  std::shared_ptr<const Checkpoint> snapshot_;
  double snapshot_seconds_ = 0;
  Stopwatch since_snapshot_;
  std::int64_t good_until_ = -1;
  std::int64_t due_ = 0;
};

}  // namespace pinion::cli
