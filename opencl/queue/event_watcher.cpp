#include "opencl/queue/event_watcher.hpp"

#include <sys/prctl.h>

#include <algorithm>
#include <chrono>
#include <memory>

namespace pinion::opencl {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

}  // namespace

void notify_by_callback(cl::Event& event, Notify notify) {
  const auto call = [](cl_event, cl_int, void* data) {
    (*std::unique_ptr<Notify>(static_cast<Notify*>(data)))();
  };
  event.setCallback(CL_COMPLETE, call, std::make_unique<Notify>(std::move(notify)).release());
}

void EventWatcher::watch(cl::Event event, Notify notify) {
  const std::scoped_lock lock(mutex_);
  watched_.push_back({std::move(event), std::move(notify)});
  has_work_.notify_one();
}

void EventWatcher::run(const std::stop_token& stop) {
  // Linux otherwise lengthens each pause by 50 µs.
  ::prctl(PR_SET_TIMERSLACK, 1000);
  std::unique_lock lock(mutex_);
  while (has_work_.wait(lock, stop, [&] { return !watched_.empty(); })) {
    const Watched oldest = std::move(watched_.front());
    watched_.pop_front();
    lock.unlock();
    // The pause grows with the wait, so it adds only a small fraction to work of any length.
    for (const auto start = Clock::now();
         status_of(oldest.event) > CL_COMPLETE && !stop.stop_requested();) {
      std::this_thread::sleep_for(
          std::clamp<Clock::duration>((Clock::now() - start) / 32, 10us, 1ms));
    }
    oldest.notify();
    lock.lock();
  }
}

}  // namespace pinion::opencl
