#pragma once

#include <deque>
#include <mutex>

#include "apps/cli/outputs.hpp"
#include "apps/cli/progress.hpp"
#include "core/circuit/finite_guard.hpp"

namespace pinion::cli {

/// Brings the samples of a run to its outputs, on a thread of its own, but none from after a
/// blow-up. With a guard that sticks, that is known only later, so it holds them until then.
class Recorder {
 public:
  Recorder(const Simulation& simulation, Outputs& outputs, ProgressBar& bar,
           std::optional<Guard> guard);

  using Held = std::deque<Reply>;
  Held take_held();
  /// Drops the samples after `last_time`.
  void write(const Held& held, std::int64_t last_time);
  void release(std::int64_t last_time) { write(take_held(), last_time); }
  /// The steps over which it can hold samples in bounded memory.
  std::int64_t max_steps_held() const;

  /// The simulation reports a failed write as that of a subscriber. This throws the plain cause.
  void throw_any_failure() const;
  void cancel() { subscription_.cancel(); }

 private:
  void receive(const Reply& reply);
  void write(const Reply& reply, std::int64_t last_time);

  Outputs& outputs_;
  ProgressBar& bar_;
  std::optional<Guard> guard_;
  mutable std::mutex mutex_;
  Held held_;
  std::exception_ptr failure_;
  Subscription subscription_;
};

}  // namespace pinion::cli
