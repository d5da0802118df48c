#pragma once

#include <mutex>
#include <pinion/request.hpp>
#include <vector>

#include "apps/serve/extremes.hpp"
#include "apps/serve/reals.hpp"

namespace pinion::serve {

/// Consecutive steps, every one of which was recorded.
struct Interval {
  std::int64_t first = 0;
  std::int64_t last = 0;
  /// An entry for each real number of the field.
  std::vector<Extremes> reals{};
};

/// A small field over time, in bounded memory: when there are too many intervals, neighbours merge
/// in pairs. No interval spans a step that was not recorded. Any thread may call it.
class History {
 public:
  /// Adds samples. One from an earlier time, as after a reset or a restore, replaces all that was
  /// recorded from its time on.
  void add(const std::vector<Sample>& samples);

  /// Returns the intervals in order, with only some of the field's real numbers.
  std::vector<Interval> intervals(RealSpan reals) const;

 private:
  Interval& interval_for(std::int64_t time);
  bool can_extend(const Interval& interval, std::int64_t time) const;
  void drop_excess_stretches();
  void double_width();

  mutable std::mutex mutex_;
  std::vector<Interval> intervals_;
  /// No interval crosses a multiple of this many steps.
  std::int64_t width_ = 1;
};

}  // namespace pinion::serve
