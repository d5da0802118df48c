// Counts of steps: their limit, and how they are read from text.
#pragma once

#include <charconv>
#include <cmath>
#include <cstdint>
#include <string>

#include "core/support/messages.hpp"

namespace pinion {

/// The largest time or interval. A double holds every whole number up to it exactly.
constexpr std::int64_t max_step_count = std::int64_t{1} << 53;

/// Reads a whole number from `min` to `max_step_count`. The error for any other text names `what`.
inline std::int64_t parse_count(const std::string& text, std::int64_t min,
                                const std::string& what) {
  // The text is read as a real number, so that 1e6 works.
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool is_whole =
      error == std::errc{} && end == text.data() + text.size() && value == std::floor(value);
  if (!is_whole || value < static_cast<double>(min) || value > static_cast<double>(max_step_count))
    reject("{} takes a whole number from {} to 2^53, but got '{}'", what, min, text);
  return static_cast<std::int64_t>(value);
}

}  // namespace pinion
