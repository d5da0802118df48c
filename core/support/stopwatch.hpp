#pragma once

#include <chrono>

namespace pinion {

/// Returns the seconds on a monotonic clock, whose origin is fixed for the process.
inline double clock_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Measures the time since its construction.
class Stopwatch {
 public:
  double seconds() const { return clock_seconds() - start_; }

 private:
  double start_ = clock_seconds();
};

}  // namespace pinion
