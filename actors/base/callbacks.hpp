// Keeps users' callbacks from deadlocking the actors, and from running after their simulation or
// subscription has ended.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <vector>

namespace pinion::actors {

/// Marks the current thread as running or destroying a user's function on behalf of an actor. Such
/// a thread must not wait for a simulation, because the answer could need that same thread.
class CallbackScope {
 public:
  CallbackScope();
  ~CallbackScope();
  CallbackScope(const CallbackScope&) = delete;
  CallbackScope& operator=(const CallbackScope&) = delete;

  static bool is_active();
  /// Throws `InputError` inside a callback. Blocking calls use this to fail instead of deadlocking.
  static void throw_if_active();

 private:
  bool was_active_;
};

/// Lets callbacks run until it is closed.
class CallbackGate {
 public:
  /// `close` calls the `interrupts`, so that callbacks which are still running return sooner.
  explicit CallbackGate(std::vector<std::function<void()>> interrupts = {})
      : interrupts_(std::move(interrupts)) {}

  /// Runs `callback` and returns true, unless the gate is closed.
  bool run_if_open(const std::function<void()>& callback);
  /// Keeps `close` from interrupting callbacks that another simulation will continue to use.
  void clear_interrupts();

  /// Closes the gate, and waits for the running callbacks unless it is called from a callback.
  void close();

 private:
  std::vector<std::function<void()>> interrupts_;
  std::mutex mutex_;
  std::condition_variable is_idle_;
  int running_ = 0;
  bool is_open_ = true;
};

}  // namespace pinion::actors
