// Keeps the user's code from hanging the actors, and from running after its time.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <vector>

namespace pinion::actors {

/// Marks the thread as running, or destroying, a user's function for an actor. Nothing may wait for
/// a simulation there: the answer could need that very thread.
class CallbackScope {
 public:
  CallbackScope();
  ~CallbackScope();
  CallbackScope(const CallbackScope&) = delete;
  CallbackScope& operator=(const CallbackScope&) = delete;

  static bool is_active();
  /// Throws if it is active.
  static void throw_if_active();

 private:
  bool was_active_;
};

/// Lets callbacks run until it is closed.
class CallbackGate {
 public:
  /// `interrupts` are called when it closes, to hurry the callbacks that have passed.
  explicit CallbackGate(std::vector<std::function<void()>> interrupts = {})
      : interrupts_(std::move(interrupts)) {}

  /// Returns false, and does not run `callback`, if it is closed.
  bool run_if_open(const std::function<void()>& callback);
  /// Drops the interrupts, for callbacks that another simulation will go on with.
  void clear_interrupts();

  /// Outside a callback, it waits for those that have passed.
  void close();

 private:
  std::vector<std::function<void()>> interrupts_;
  std::mutex mutex_;
  std::condition_variable is_idle_;
  int running_ = 0;
  bool is_open_ = true;
};

}  // namespace pinion::actors
