#pragma once

#include <filesystem>
#include <pinion/simulation.hpp>

#include "core/support/stopwatch.hpp"

namespace pinion::runner {

/// Takes a simulation back to an earlier time of its run, by repeating the steps from a snapshot.
class Replay {
 public:
  /// A snapshot with states that stay divided among devices is a file without a name, beside the
  /// run's checkpoint or else in the folder for temporary files.
  Replay(const Circuit& circuit, std::optional<std::filesystem::path> checkpoint);

  /// Returns the present states.
  std::shared_ptr<const Checkpoint> take_snapshot(const Simulation& simulation) const;

  /// Gives the states with which the run starts, or null if it starts from a reset. They serve as
  /// the snapshot until a later one has been taken.
  void set_start(std::shared_ptr<const Checkpoint> start);
  /// Takes a new snapshot if one is due.
  void refresh(const Simulation& simulation);
  /// Notes a change that the run made to the simulation at this time, to be repeated in a replay.
  void add_change(std::int64_t time, std::function<void()> change) {
    changes_[time] = std::move(change);
  }

  std::int64_t snapshot_bytes() const { return snapshot_bytes_; }
  /// The earliest time that `go_to` takes.
  std::int64_t start_time() const { return snapshot_ ? snapshot_->time : 0; }
  void go_to(const Simulation& simulation, std::int64_t time) const;

 private:
  std::optional<std::filesystem::path> checkpoint_path_;
  /// If it is null, a replay starts from a reset.
  std::shared_ptr<const Checkpoint> snapshot_;
  std::int64_t snapshot_bytes_ = 0;
  /// How long it takes to make a snapshot.
  double snapshot_seconds_;
  Stopwatch since_snapshot_;
  std::map<std::int64_t, std::function<void()>> changes_;
};

}  // namespace pinion::runner
