#include "apps/cli/progress.hpp"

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

ProgressBar::ProgressBar(std::int64_t start, std::optional<std::int64_t> total)
    : start_(start), total_(total), is_terminal_(::isatty(STDERR_FILENO) == 1) {}

void ProgressBar::draw(std::int64_t steps, double building) {
  constexpr std::int64_t width = 24;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  drawn_at_ = Clock::now();
  const double seconds = std::chrono::duration<double>(drawn_at_ - started_at_).count() - building;
  const double rate = static_cast<double>(steps - start_) / std::max(seconds, 1e-3);
  const std::string speed = fmt::format("{:.{}f} steps/s", rate, rate < 100 ? 1 : 0);
  std::string text = fmt::format("step {}, {}", steps, speed);
  if (steps == start_) {
    text = "building kernels";
  } else if (total_) {
    text =
        fmt::format("[{:{}}] {}/{}, {}, {} left", std::string(width * steps / *total_, '#'), width,
                    steps, *total_, speed, clock_time(static_cast<double>(*total_ - steps) / rate));
  }
  fmt::print(stderr, "\r{}\x1b[K", text);
  is_shown_ = true;
}

std::unique_lock<std::mutex> ProgressBar::pause() {
  std::unique_lock lock(mutex_);
  erase();
  return lock;
}

void ProgressBar::erase() {
  if (std::exchange(is_shown_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace pinion::cli
