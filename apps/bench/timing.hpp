#pragma once

#include <algorithm>
#include <functional>
#include <pinion/simulation.hpp>
#include <vector>

#include "core/support/stopwatch.hpp"

namespace pinion::bench {

inline double quantile(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  return values[static_cast<std::size_t>(fraction * static_cast<double>(values.size() - 1))];
}

/// Returns the wall-clock microseconds that a step takes: the median of five runs from a reset,
/// after one run to warm up.
inline double median_us(const Simulation& simulation, std::int64_t steps,
                        const std::function<void()>& take_steps) {
  std::vector<double> times;
  for (int run = 0; run < 6; ++run) {
    simulation.reset();
    const Stopwatch stopwatch;
    take_steps();
    if (run > 0) times.push_back(1e6 * stopwatch.seconds() / static_cast<double>(steps));
  }
  return quantile(times, 0.5);
}

}  // namespace pinion::bench
