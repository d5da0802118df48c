#pragma once

#include <deque>
#include <mutex>

#include "core/circuit/finite_guard.hpp"
#include "runner/outputs.hpp"

namespace pinion::runner {

/// Subscribes to the fields of a run's outputs, and writes their samples on a thread of its own.
/// Where only the run loop can tell which samples count, it holds them back for that to write: a
/// state may turn out not to have been finite, or the clock to have passed the end.
class Recorder {
 public:
  /// `guard` is empty if the run does not check for non-finite states.
  Recorder(const Simulation& simulation, Outputs& outputs, std::optional<Guard> guard,
           bool follows_clock);

  using HeldSamples = std::deque<SampleBatch>;
  void hold(SampleBatch batch);
  /// Removes and returns the samples that have been held back.
  HeldSamples take_held();
  /// Writes the samples up to `last_time`, and drops later ones.
  void write(const HeldSamples& held, std::int64_t last_time);
  void write_held(std::int64_t last_time) { write(take_held(), last_time); }
  /// Returns the number of steps whose samples can be held back in bounded memory.
  std::int64_t max_steps_held() const { return max_steps_held_; }

  /// Throws the error of a failed write, if there was one. The simulation reports the same failure,
  /// but less plainly, as that of a subscriber.
  void throw_any_failure() const;

  /// Ends the subscription, so that a replay gives no samples.
  void cancel() { subscription_.cancel(); }
  /// Drops the held samples from the time `first` on, and subscribes again, which samples the
  /// present time anew. Call `cancel` first.
  void restart(std::int64_t first);

 private:
  void subscribe();
  void receive(const Reply& reply);
  void write(const Reply& reply, bool is_by_clock, std::int64_t last_time);

  const Simulation& simulation_;
  Outputs& outputs_;
  bool holds_;
  bool has_frozen_states_;
  std::int64_t max_steps_held_;
  mutable std::mutex mutex_;
  HeldSamples held_;
  std::exception_ptr failure_;
  Subscription subscription_;
};

}  // namespace pinion::runner
