#pragma once

#include <chrono>
#include <cstdint>

namespace pinion::serve {

/// Steps a second by the wall clock, over the last second or two if it is asked that often.
class RateMeter {
 public:
  /// Before each request that steps, so that a pause before it does not count.
  void wake(std::int64_t steps) {
    if (is_idle(Clock::now())) older_ = newer_ = {Clock::now(), steps};
    busy_until_ = Clock::time_point::max();
  }

  double measure(std::int64_t steps, bool is_busy) {
    const Mark now{Clock::now(), steps};
    busy_until_ = is_busy ? Clock::time_point::max() : std::min(busy_until_, now.time);
    if (is_idle(now.time) || steps <= older_.steps) return 0;
    if (steps > newer_.steps && now.time - newer_.time >= span) {
      older_ = newer_;
      newer_ = now;
    }
    return static_cast<double>(steps - older_.steps) /
           std::chrono::duration<double>(now.time - older_.time).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  struct Mark {
    Clock::time_point time;
    std::int64_t steps = 0;
  };
  static constexpr std::chrono::seconds span{1};

  /// A short gap is only a client between two steps.
  bool is_idle(Clock::time_point now) const { return now - span > busy_until_; }

  Mark older_;
  Mark newer_;
  Clock::time_point busy_until_ = Clock::time_point::min();
};

}  // namespace pinion::serve
