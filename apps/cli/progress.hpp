#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace pinion::cli {

/// A bar on standard error, drawn only if that is a terminal.
class ProgressBar {
 public:
  explicit ProgressBar(std::optional<std::int64_t> total);
  ~ProgressBar() { erase(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  bool is_due() const { return is_terminal_ && Clock::now() - drawn_at_ >= interval; }
  /// `building` is the seconds spent on compiling meanwhile, which do not count toward the rate.
  void draw(std::int64_t steps, double building);
  void erase();

  static constexpr std::chrono::milliseconds interval{100};

 private:
  using Clock = std::chrono::steady_clock;

  std::optional<std::int64_t> total_;
  bool is_terminal_;
  bool is_shown_ = false;
  Clock::time_point started_at_ = Clock::now();
  Clock::time_point drawn_at_ = started_at_;
};

}  // namespace pinion::cli
