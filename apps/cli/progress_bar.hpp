#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <pinion/runner.hpp>

namespace pinion::cli {

/// Shows a run's progress on standard error. Any thread may call it.
class ProgressBar {
 public:
  /// `final_time` is empty if it is not known when the run will end.
  explicit ProgressBar(std::optional<std::int64_t> final_time) : final_time_(final_time) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  /// Whether standard error is a terminal. If it is not, the bar should not be drawn.
  static bool has_terminal();

  /// Draws the bar, unless it is hidden at the moment.
  void draw(const Runner::Progress& progress);
  /// Erases the bar, and keeps it hidden while the lock is held, so that other text can be printed.
  std::unique_lock<std::mutex> hide();

 private:
  std::mutex mutex_;
  std::optional<std::int64_t> final_time_;
  bool is_shown_ = false;
};

}  // namespace pinion::cli
