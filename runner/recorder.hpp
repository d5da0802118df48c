#pragma once

#include <deque>
#include <mutex>

#include "core/circuit/finite_guard.hpp"
#include "runner/outputs.hpp"

namespace pinion::runner {

/// Subscribes to the fields of a run's outputs, and writes their samples on a thread of its own.
/// It writes no sample from after the first non-finite state. With `Guard::persist` that time is
/// known only later, so the samples are held back until the run loop has checked their times.
class Recorder {
 public:
  /// `guard` is empty if the run does not check for non-finite states.
  Recorder(const Simulation& simulation, Outputs& outputs, std::optional<Guard> guard);

  using HeldSamples = std::deque<Reply>;
  /// Removes and returns the samples that have been held back.
  HeldSamples take_held();
  /// Writes the samples up to `last_time`, and drops later ones.
  void write(const HeldSamples& held, std::int64_t last_time);
  void write_held(std::int64_t last_time) { write(take_held(), last_time); }
  /// Returns the number of steps whose samples can be held back in bounded memory.
  std::int64_t max_steps_held() const;

  /// Throws the error of a failed write, if there was one. The simulation reports the same failure,
  /// but less plainly, as that of a subscriber.
  void throw_any_failure() const;
  /// Ends the subscription, so that a replay gives no samples.
  void cancel() { subscription_.cancel(); }

 private:
  void receive(const Reply& reply);
  void write(const Reply& reply, std::int64_t last_time);

  Outputs& outputs_;
  std::optional<Guard> guard_;
  mutable std::mutex mutex_;
  HeldSamples held_;
  std::exception_ptr failure_;
  Subscription subscription_;
};

}  // namespace pinion::runner
