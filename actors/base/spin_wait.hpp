// Busy-waiting for short delays, because waking a sleeping thread takes longer than a small step.
#pragma once

#include <thread>
#include <utility>

#include "core/support/stopwatch.hpp"

namespace pinion::actors {

constexpr double max_spin_seconds = 100e-6;

/// Returns false on a machine with few cores, where a spinning thread would hold up the thread that
/// it waits for.
inline bool has_cores_to_spin() {
  static const bool has_enough = std::thread::hardware_concurrency() >= 8;
  return has_enough;
}

template <class Condition>
void spin_until(const Condition& holds, double seconds = max_spin_seconds) {
  for (const Stopwatch spun; !holds() && spun.seconds() < seconds;) {
  }
}

/// Keeps an actor's own thread awake between messages, for as long as they come in quick
/// succession.
class SpinWait {
 public:
  explicit SpinWait(bool has_own_thread) : is_allowed_(has_own_thread && has_cores_to_spin()) {}

  /// Spins briefly until the next message arrives, and calls `poll` repeatedly as it does. A
  /// handler calls this last.
  template <class Mailbox, class Poll = void (*)()>
  void after_message(
      Mailbox& mailbox, const Poll& poll = [] {}) {
    constexpr double max_gap_seconds = 3 * max_spin_seconds;
    const bool is_rapid = std::exchange(since_last_, {}).seconds() < max_gap_seconds;
    if (!is_allowed_ || !is_rapid) return;
    spin_until(
        [&] {
          poll();
          return !mailbox.empty();
        },
        max_gap_seconds);
  }

 private:
  bool is_allowed_;
  Stopwatch since_last_;
};

}  // namespace pinion::actors
