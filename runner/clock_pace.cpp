#include "runner/clock_pace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace pinion::runner {

std::int64_t ClockPace::steps_towards(double target, bool can_take_back) const {
  // Longer guesses would save little, and waste more when they fail.
  constexpr double max_guess = 256;
  if (!(rate_ > 0) || step_ < single_steps_until_ || !(clock_.is_steady() || can_take_back))
    return 1;
  const double remaining = target - clock_.tolerance(target) - time_;
  // The rate is the difference of two rounded times.
  const double max_rate = rate_ + 2 * clock_.tolerance(std::max(std::abs(target), std::abs(time_)));
  const double steps = clock_.is_steady() ? std::ceil(remaining / max_rate)
                                          : std::min(fraction_ * remaining / rate_, max_guess);
  return static_cast<std::int64_t>(std::clamp(steps, 1.0, static_cast<double>(max_steps_)));
}

bool ClockPace::accept(const io::Moment& end, double target, double seconds) {
  const std::int64_t steps = end.step - step_;
  const double time = Clock::time_of(end);
  const bool is_on_the_way = time >= time_ && !clock_.has_reached(time, target);
  if (steps > 1 && !clock_.is_steady() && !is_on_the_way) {
    single_steps_until_ = end.step;
    fraction_ /= 2;
    return false;
  }
  rate_ = (time - time_) / static_cast<double>(steps);
  if (time > time_) last_rise_ = end.step;
  step_ = end.step;
  time_ = time;
  if (steps == max_steps_ && seconds < 0.1) max_steps_ *= 2;
  if (seconds > 0.4) max_steps_ = std::max<std::int64_t>(max_steps_ / 2, 16);
  return true;
}

void ClockPace::check(bool may_stand_still) const {
  constexpr std::int64_t max_steps_without_rise = 10'000;
  const std::string& name = clock_.name();
  if (std::isnan(time_))
    throw Error(fmt::format("at step {}, the clock '{}' is not finite", step_, name));
  if (rate_ < 0)
    throw Error(fmt::format("the clock '{}' must rise, but has fallen to {:g} at step {}", name,
                            time_, step_));
  if (!may_stand_still && step_ - last_rise_ >= max_steps_without_rise) {
    throw Error(fmt::format(
        "the clock '{}' has stood at {:g} for {} steps, so the run would not end; is its step 0, "
        "or too small to add in this precision?",
        name, time_, step_ - last_rise_));
  }
}

}  // namespace pinion::runner
