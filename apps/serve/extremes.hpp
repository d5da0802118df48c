#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace pinion::serve {

/// The least and greatest of the finite values seen, and a count of the others. Without a finite
/// value, both ends are infinite.
struct Extremes {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
  std::int64_t not_finite = 0;

  void add(double value) {
    if (std::isfinite(value)) {
      low = std::min(low, value);
      high = std::max(high, value);
    } else {
      ++not_finite;
    }
  }

  void merge(const Extremes& other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
    not_finite += other.not_finite;
  }
};

}  // namespace pinion::serve
