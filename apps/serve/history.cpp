#include "apps/serve/history.hpp"

#include <utility>

namespace pinion::serve {
namespace {

constexpr std::size_t max_intervals = 1024;
/// Intervals cannot merge across a gap, so the gaps need a limit of their own.
constexpr std::size_t max_stretches = 64;

}  // namespace

void History::add(const std::vector<Sample>& samples) {
  const std::scoped_lock lock(mutex_);
  for (const Sample& sample : samples) {
    std::vector<Extremes>& extremes = interval_for(sample.time).reals;
    with_reals(sample.value, [&](auto reals) {
      extremes.resize(reals.size());
      for (std::size_t k = 0; k < reals.size(); ++k) extremes[k].add(reals[k]);
    });
    while (intervals_.size() > max_intervals) double_width();
  }
}

std::vector<Interval> History::intervals(RealSpan reals) const {
  const std::scoped_lock lock(mutex_);
  std::vector<Interval> picked;
  for (const Interval& interval : intervals_) {
    const auto first = interval.reals.begin() + reals.first;
    picked.push_back({interval.first, interval.last, {first, first + reals.count}});
  }
  return picked;
}

/// The last time may come twice, since a new subscription starts with the present time.
Interval& History::interval_for(std::int64_t time) {
  if (!intervals_.empty() && (time == 0 || time < intervals_.back().last))
    std::erase_if(intervals_, [&](const Interval& interval) { return interval.last >= time; });
  if (intervals_.empty()) {
    width_ = 1;
  } else if (can_extend(intervals_.back(), time)) {
    intervals_.back().last = time;
    return intervals_.back();
  } else if (time > intervals_.back().last + 1) {
    drop_excess_stretches();
  }
  return intervals_.emplace_back(Interval{time, time});
}

bool History::can_extend(const Interval& interval, std::int64_t time) const {
  return time <= interval.last + 1 && time / width_ == interval.first / width_;
}

/// Makes room for one more stretch without gaps, by dropping the oldest.
void History::drop_excess_stretches() {
  std::vector<std::ptrdiff_t> starts{0};
  for (std::ptrdiff_t k = 1; k < std::ssize(intervals_); ++k) {
    if (intervals_[k].first > intervals_[k - 1].last + 1) starts.push_back(k);
  }
  if (starts.size() >= max_stretches)
    intervals_.erase(intervals_.begin(), intervals_.begin() + starts[1]);
}

void History::double_width() {
  width_ *= 2;
  for (Interval& next : std::exchange(intervals_, {})) {
    if (intervals_.empty() || !can_extend(intervals_.back(), next.first)) {
      intervals_.push_back(std::move(next));
      continue;
    }
    Interval& merged = intervals_.back();
    merged.last = next.last;
    for (std::size_t k = 0; k < next.reals.size(); ++k) merged.reals[k].merge(next.reals[k]);
  }
}

}  // namespace pinion::serve
