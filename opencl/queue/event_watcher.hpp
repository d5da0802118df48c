// Two ways to be notified when an OpenCL event ends: a driver callback, and polling.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "opencl/device/api.hpp"

namespace pinion::opencl {

using Notify = std::function<void()>;

/// Asks the driver to call `notify` when an event ends.
void notify_by_callback(cl::Event& event, Notify notify);

/// Polls events from its own thread, in place of driver callbacks. For work longer than about 0.1
/// ms, NVIDIA's driver delivers the callback up to 20 ms late, which would leave the device idle.
/// Its blocking wait is no alternative, since that spins a core.
class EventWatcher {
 public:
  /// Calls `notify` when the event ends. Events must end in the order in which they are given.
  void watch(cl::Event event, Notify notify);

 private:
  struct Watched {
    cl::Event event;
    Notify notify;
  };

  void run(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::deque<Watched> watched_;
  std::jthread thread_{[this](const std::stop_token& stop) { run(stop); }};
};

}  // namespace pinion::opencl
