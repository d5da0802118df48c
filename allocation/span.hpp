// Timed intervals, from which profiles and traces are made.
#pragma once

#include <cstdint>
#include <optional>
#include <pinion/config.hpp>
#include <string>
#include <utility>
#include <vector>

#include "core/support/stopwatch.hpp"

namespace pinion {

/// Identifies one execution of a task of a plan.
struct TaskRun {
  std::uint32_t phase = 0;
  std::size_t task = 0;
  /// The simulation time at which the phase began.
  std::int64_t time = 0;
};

/// An interval of work. `start` and `end` are readings of `clock_seconds`.
struct Span {
  /// The two tracks for building. `compiler` is planning, on the caller's thread, and `builder` is
  /// the rest, on a device's thread.
  static constexpr const char* compiler = "compiler";
  static constexpr const char* builder = "builder";

  /// The name of the actor or queue that did the work.
  std::string track{};
  /// The name of the work. It is empty if `task` identifies the work.
  std::string label{};
  std::optional<TaskRun> task{};
  double start = 0;
  double end = 0;

  double seconds() const { return end - start; }
  bool is_building() const { return track == compiler || track == builder; }
};

using Spans = std::vector<Span>;

/// Returns whether any switch asks for the times of kernels.
inline bool is_timed(const Config& config) {
  return config.profile || config.dump_profile_on_execution || config.dump_profiles_on_exit ||
         !config.trace.empty();
}

/// Records consecutive spans on one track, starting at its construction.
class SpanTimer {
 public:
  explicit SpanTimer(std::string track) : track_(std::move(track)) {}

  /// Ends the current span, names it `label`, and starts the next.
  void finish(std::string label) {
    const double now = clock_seconds();
    spans_.push_back({track_, std::move(label), {}, std::exchange(start_, now), now});
  }

  const Spans& spans() const { return spans_; }

 private:
  std::string track_;
  double start_ = clock_seconds();
  Spans spans_;
};

}  // namespace pinion
