#include "apps/cli/progress_bar.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace pinion::cli {
namespace {

std::string clock_time(double seconds) {
  const auto whole = static_cast<std::int64_t>(std::min(seconds + 0.5, 1e12));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

bool ProgressBar::has_terminal() { return ::isatty(STDERR_FILENO) == 1; }

void ProgressBar::draw(const Runner::Progress& progress) {
  constexpr std::int64_t width = 24;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  const auto [steps, rate] = progress;
  const std::string speed = fmt::format("{:.{}f} steps/s", rate, rate < 100 ? 1 : 0);
  std::string text = fmt::format("step {}, {}", steps, speed);
  if (rate == 0) {
    text = "building kernels";
  } else if (final_time_) {
    text = fmt::format("[{:{}}] {}/{}, {}, {} left", std::string(width * steps / *final_time_, '#'),
                       width, steps, *final_time_, speed,
                       clock_time(static_cast<double>(*final_time_ - steps) / rate));
  }
  fmt::print(stderr, "\r{}\x1b[K", text);
  is_shown_ = true;
}

std::unique_lock<std::mutex> ProgressBar::hide() {
  std::unique_lock lock(mutex_);
  if (std::exchange(is_shown_, false)) std::fputs("\r\x1b[K", stderr);
  return lock;
}

}  // namespace pinion::cli
