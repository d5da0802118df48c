#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <thread>

#include "apps/cli/command_line.hpp"

namespace pinion::cli {

/// Waits for SIGINT and SIGTERM on a thread of its own. A signal handler would not do, because PoCL
/// replaces handlers. Create it before any other thread, so that all inherit its signal mask.
class Interruption {
 public:
  using Deferral = std::shared_ptr<void>;

  /// What a second signal does. In an MPI job, both the scheduler and the launcher may send one.
  enum class Repeats : std::uint8_t { end_process, ignored };

  explicit Interruption(Repeats repeats = Repeats::end_process);
  /// Ignores repeats if the command is part of an MPI job.
  explicit Interruption(const CommandLine& line)
      : Interruption(line.ranks() ? Repeats::ignored : Repeats::end_process) {}
  ~Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;

  /// Makes the first signal only request a stop, so that the command can finish in order. A signal
  /// before this call, or a second signal, ends the process at once.
  void defer() { is_deferred_ = true; }
  /// Like `defer`, but while the result lives, the process also ends as soon as `can_end_at_once`
  /// returns true after a signal.
  Deferral defer(std::function<bool()> can_end_at_once);
  bool has_happened() const { return stop_.stop_requested(); }
  /// Returns a token on which the first signal requests a stop.
  std::stop_token token() const { return stop_.get_token(); }

 private:
  void watch();
  bool can_end_at_once();

  Repeats repeats_;
  std::atomic<bool> is_deferred_ = false;
  std::mutex mutex_;
  std::function<bool()> can_end_at_once_;
  std::stop_source stop_;
  std::atomic<bool> is_closing_ = false;
  std::thread watcher_;
};

}  // namespace pinion::cli
