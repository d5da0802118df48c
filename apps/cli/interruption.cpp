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

Interruption::Interruption() {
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
  for (int signal = 0; sigwait(&watched, &signal) == 0 && !is_closing_;) {
    if (stop_.request_stop()) first = Clock::now();
    if (!is_deferred_ || Clock::now() - first > repeat_window) std::_Exit(interrupted);
  }
}

}  // namespace pinion::cli
