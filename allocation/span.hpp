// What profiles and traces are made of.
#pragma once

#include <cstdint>
#include <optional>
#include <pinion/config.hpp>
#include <string>
#include <utility>
#include <vector>

#include "core/support/stopwatch.hpp"

namespace pinion {

/// One run of one of a plan's tasks.
struct TaskRun {
  std::uint32_t phase = 0;
  std::size_t task = 0;
  /// At which the phase began.
  std::int64_t time = 0;
};

/// Something that took time, on the clock of `clock_seconds`.
struct Span {
  /// The tracks of the build: planning on the caller's thread, and the rest on a device's.
  static constexpr const char* compiler = "compiler";
  static constexpr const char* builder = "builder";

  /// The actor or the queue.
  std::string track{};
  /// Unless it is a task.
  std::string label{};
  std::optional<TaskRun> task{};
  double start = 0;
  double end = 0;

  double seconds() const { return end - start; }
  bool is_building() const { return track == compiler || track == builder; }
};

using Spans = std::vector<Span>;

/// Whether any switch asks for the times of kernels.
inline bool is_timed(const Config& config) {
  return config.profile || config.dump_profile_on_execution || config.dump_profiles_on_exit ||
         !config.trace.empty();
}

/// Divides the time since its construction among the parts of some work.
class SpanTimer {
 public:
  explicit SpanTimer(std::string track) : track_(std::move(track)) {}

  /// Gives the time since the last call to `label`.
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
