#pragma once

#include "runner/clock.hpp"

namespace pinion::runner {

/// Chooses the lengths of a run's segments, so that one ends exactly at the first step at which the
/// clock reaches a given time. The clock is on the device, and reading it after each step would be
/// slow, so its rate is extrapolated. That is safe for a steady clock. For any other it is a guess,
/// and a segment that turns out too long must be taken back.
class ClockPace {
 public:
  ClockPace(const Clock& clock, const io::Moment& start)
      : clock_(clock), step_(start.step), time_(Clock::time_of(start)), last_rise_(start.step) {}

  /// The clock's time at the end of the last segment that was accepted.
  double time() const { return time_; }

  /// Returns the number of steps for the next segment on the way to `target`.
  std::int64_t steps_towards(double target, bool can_take_back) const;

  /// Notes the end of a segment, which took so many seconds. Returns false, and changes nothing but
  /// its caution, if the clock may have reached `target` before the segment's last step.
  bool accept(const io::Moment& end, double target, double seconds);

  /// Throws if the clock is not finite or has fallen. Unless it `may_stand_still`, it also throws
  /// if the clock has not risen for a long time.
  void check(bool may_stand_still) const;

 private:
  const Clock& clock_;
  std::int64_t step_;
  double time_;
  /// The mean rise in each step of the last segment. It is 0 before the first.
  double rate_ = 0;
  std::int64_t last_rise_;
  /// The part of the expected steps that a guess takes.
  double fraction_ = 0.5;
  /// The end of the last segment that was taken back.
  std::int64_t single_steps_until_ = 0;
  /// The steps that take a few tenths of a second, for which samples may wait to be written.
  std::int64_t max_steps_ = 16;
};

}  // namespace pinion::runner
