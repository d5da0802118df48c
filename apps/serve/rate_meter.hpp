#pragma once

#include <chrono>
#include <cstdint>

namespace pinion::serve {

/// Measures steps per second of wall-clock time. The rate covers the last second or two, provided
/// that `measure` is called that often.
class RateMeter {
 public:
  /// Call this before each request that steps, so that idle time before it is not counted.
  void begin_stepping(std::int64_t steps) {
    if (is_idle(Clock::now())) older_ = newer_ = {Clock::now(), steps};
    busy_until_ = Clock::time_point::max();
  }

  double measure(std::int64_t steps, bool is_busy) {
    const Sample now{Clock::now(), steps};
    busy_until_ = is_busy ? Clock::time_point::max() : std::min(busy_until_, now.time);
    if (is_idle(now.time) || steps <= older_.steps) return 0;
    if (steps > newer_.steps && now.time - newer_.time >= period) {
      older_ = newer_;
      newer_ = now;
    }
    return static_cast<double>(steps - older_.steps) /
           std::chrono::duration<double>(now.time - older_.time).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  struct Sample {
    Clock::time_point time;
    std::int64_t steps = 0;
  };
  static constexpr std::chrono::seconds period{1};

  /// A gap shorter than `period` is not idle time: it is a client between two step requests.
  bool is_idle(Clock::time_point now) const { return now - period > busy_until_; }

  Sample older_;
  Sample newer_;
  Clock::time_point busy_until_ = Clock::time_point::min();
};

}  // namespace pinion::serve
