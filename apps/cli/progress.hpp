#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

namespace pinion::cli {

/// A bar on standard error, drawn only if that is a terminal.
class ProgressBar {
 public:
  ProgressBar(std::int64_t start, std::optional<std::int64_t> total);
  ~ProgressBar() { erase(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  bool is_due() const { return is_terminal_ && Clock::now() - drawn_at_ >= interval; }
  /// `building` is the seconds spent on compiling meanwhile, which do not count toward the rate.
  void draw(std::int64_t steps, double building);
  /// Takes it off the screen while the lock is held. Any thread may call this.
  std::unique_lock<std::mutex> pause();

  static constexpr std::chrono::milliseconds interval{100};

 private:
  using Clock = std::chrono::steady_clock;

  void erase();

  std::mutex mutex_;
  std::int64_t start_;
  std::optional<std::int64_t> total_;
  bool is_terminal_;
  bool is_shown_ = false;
  Clock::time_point started_at_ = Clock::now();
  Clock::time_point drawn_at_ = started_at_;
};

}  // namespace pinion::cli
