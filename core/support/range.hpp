// Python's rules for ranges and slices.
#pragma once

#include <algorithm>
#include <pinion/operators.hpp>

#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"

namespace pinion {

/// A sequence of `count` integers that starts at `first`, with `step` between them.
struct Progression {
  std::int64_t first;
  std::int64_t step;
  std::int64_t count;
};

/// Returns the numbers of Python's `range(first, stop, step)`.
inline Progression progression(std::int64_t first, std::int64_t stop, std::int64_t step) {
  if (step == 0) reject("the step of a range cannot be 0");
  const std::int64_t count =
      step > 0 ? ceil_div(stop - first, step) : ceil_div(first - stop, -step);
  return {first, count > 1 ? step : 1, std::max<std::int64_t>(count, 0)};
}

/// Returns the positions that a slice picks from `length` items, by Python's rules.
inline Progression resolve(const Range& range, std::int64_t length) {
  const std::int64_t lowest = range.step > 0 ? 0 : -1;
  const std::int64_t highest = lowest + length;
  const auto bound = [&](std::optional<std::int64_t> given, std::int64_t fallback) {
    return given ? std::clamp(*given < 0 ? *given + length : *given, lowest, highest) : fallback;
  };
  return progression(bound(range.start, range.step > 0 ? lowest : highest),
                     bound(range.stop, range.step > 0 ? highest : lowest), range.step);
}

}  // namespace pinion
