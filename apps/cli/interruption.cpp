#include "apps/cli/interruption.hpp"

#include <pthread.h>

#include <chrono>
#include <csignal>
#include <cstdlib>

#include "apps/cli/commands.hpp"

namespace pinion::cli {
namespace {

sigset_t signal_set(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (int signal : signals) sigaddset(&set, signal);
  return set;
}

}  // namespace

Interruption::Interruption(Repeats repeats) : repeats_(repeats) {
  // Blocking SIGPIPE and SIGXFSZ turns a closed pipe or a file size limit into an error of `write`.
  const sigset_t blocked = signal_set({SIGINT, SIGTERM, SIGPIPE, SIGXFSZ});
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  watcher_ = std::thread([this] { watch(); });
}

Interruption::~Interruption() {
  is_closing_ = true;
  pthread_kill(watcher_.native_handle(), SIGINT);
  watcher_.join();
}

void Interruption::watch() {
  using Clock = std::chrono::steady_clock;
  // A signal soon after the first is ignored, because `timeout` and some terminals send it twice.
  constexpr std::chrono::seconds repeat_window{1};
  const sigset_t watched = signal_set({SIGINT, SIGTERM});
  Clock::time_point first;
  const timespec poll_interval{0, 400'000'000};
  while (true) {
    const int signal = sigtimedwait(&watched, nullptr, has_happened() ? &poll_interval : nullptr);
    if (is_closing_) return;
    if (signal > 0 && stop_.request_stop()) first = Clock::now();
    const bool is_repeat = repeats_ == Repeats::end_process && Clock::now() - first > repeat_window;
    if (signal > 0 ? !is_deferred_ || is_repeat : has_happened() && can_end_at_once())
      std::_Exit(interrupted);
  }
}

Interruption::Deferral Interruption::defer(std::function<bool()> can_end_at_once) {
  const auto set = [this](std::function<bool()> test) {
    const std::scoped_lock lock(mutex_);
    can_end_at_once_ = std::move(test);
  };
  set(std::move(can_end_at_once));
  defer();
  return {nullptr, [set](void*) { set({}); }};
}

bool Interruption::can_end_at_once() {
  const std::scoped_lock lock(mutex_);
  return can_end_at_once_ && can_end_at_once_();
}

}  // namespace pinion::cli
