#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "opencl/device/api.hpp"

namespace pinion::opencl {

using Notify = std::function<void()>;

/// Has the driver call `notify` when an event ends.
void notify_by_callback(cl::Event& event, Notify notify);

/// Does the same by looking at events from a thread of its own. NVIDIA's driver delivers the
/// callback of any work longer than about 0.1 ms up to 20 ms late, which would leave the device
/// idle, and its blocking wait spins a core.
class EventWatcher {
 public:
  /// Events must end in the order in which they are given.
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
