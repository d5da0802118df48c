#pragma once

#include <algorithm>
#include <cstddef>
#include <thread>
#include <vector>

namespace pinion {

/// Calls `work(first, end)` for parts of [0, count), on up to `threads` threads at once. Each item
/// is as much work as `weight` scalar operations.
template <class Work>
void in_parallel(std::size_t count, std::size_t weight, unsigned threads, const Work& work) {
  // A thread needs this many operations to repay the cost of starting it.
  constexpr std::size_t min_per_thread = 1 << 14;
  const std::size_t parts =
      std::clamp<std::size_t>(std::min(count, count * weight / min_per_thread), 1, threads);
  std::vector<std::jthread> extra_threads;
  for (std::size_t part = 1; part < parts; ++part)
    extra_threads.emplace_back(work, count * part / parts, count * (part + 1) / parts);
  work(0, count / parts);
}

}  // namespace pinion
