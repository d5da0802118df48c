#pragma once

#include <pinion/runner.hpp>

#include "core/support/log.hpp"

namespace pinion::runner {

/// Takes a simulation that has lost a worker back to its last checkpoint, on the devices that
/// remain.
class Recovery {
 public:
  /// Returns the checkpoint to go back to, or null for a reset.
  using LastCheckpoint = std::function<std::shared_ptr<const Checkpoint>()>;

  /// `rewind_obstacle` says why the sensors cannot go back, and is empty if they can.
  Recovery(const Config& config, const RunOptions& options, const std::string& rewind_obstacle,
           LastCheckpoint last_checkpoint);

  /// Whether the simulation has a worker to lose, and could go on without it.
  bool is_possible() const { return obstacle_.empty() && !placement_.workers.empty(); }

  /// Returns true after a recovery, and false if the simulation has lost no worker. Throws if it
  /// has lost one and cannot go on.
  bool recover(const Simulation& simulation);
  /// Does the same for a service, which calls it repeatedly, and restarts a background run that the
  /// loss has ended. Returns the failure that remains, or an empty string.
  std::string poll(const Simulation& simulation);

 private:
  void drop_worker(const std::string& worker, const std::string& reason);

  Log log_;
  /// The devices and workers that have not been lost.
  Placement placement_;
  /// Why this run cannot recover at all. It is empty if it can.
  std::string obstacle_;
  LastCheckpoint last_checkpoint_;
  /// Whether the simulation had a background run when `poll` last found it working.
  bool was_running_ = false;
  bool has_given_up_ = false;
};

}  // namespace pinion::runner
