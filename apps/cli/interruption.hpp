#pragma once

#include <atomic>
#include <thread>

namespace pinion::cli {

/// Watches for SIGINT and SIGTERM on a thread of its own, because PoCL replaces signal handlers.
/// It must be created before any other thread, so that all of them inherit its signal mask.
class Interruption {
 public:
  Interruption();
  ~Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;

  /// From now on, the first signal is only noted. Until now, and for the second, the process ends.
  void defer() { is_deferred_ = true; }
  bool has_happened() const { return has_happened_; }

 private:
  void watch();

  std::atomic<bool> is_deferred_ = false;
  std::atomic<bool> has_happened_ = false;
  std::atomic<bool> is_closing_ = false;
  std::thread watcher_;
};

}  // namespace pinion::cli
