// Host callbacks for tests, and ways to observe them.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

#include "tests/support/helpers.hpp"

namespace pinion::testing {

constexpr std::int64_t forever = std::int64_t{1} << 60;

/// Returns a config for each of the four thread policies, each with one scheduler thread.
inline std::vector<Config> thread_policies(Config config) {
  std::vector<Config> all;
  config.scheduler_threads = 1;
  for (int policy = 0; policy < 4; ++policy) {
    config.thread_sharing = policy % 2 == 1;
    config.cpu_kernel_thread_sharing = policy >= 2;
    all.push_back(config);
  }
  return all;
}

/// Waits for the condition, and returns whether it came true. The time limit only keeps a failing
/// test from hanging.
inline bool eventually(const std::function<bool()>& holds) {
  for (int iteration = 0; iteration < 60'000 && !holds(); ++iteration)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return holds();
}

/// Applies `function` to each element of `x`, in a CPU kernel.
inline Field on_host(const std::string& name, const Field& x,
                     const std::function<double(double)>& function) {
  return CpuOperator(name, {x.type()}, [=](const auto& in, const auto& out) {
    for (std::size_t i = 0; i < in[0].size(); ++i) out[0].set(i, function(in[0][i]));
  })(x);
}

/// A thread-safe list of what callbacks have seen, in order.
template <class Entry>
class EventLog {
 public:
  void add(Entry entry) {
    const std::scoped_lock lock(mutex_);
    entries_.push_back(std::move(entry));
  }
  std::vector<Entry> entries() const {
    const std::scoped_lock lock(mutex_);
    return entries_;
  }
  std::int64_t size() const { return std::ssize(entries()); }

 private:
  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
};

/// Returns a sensor that gives 100 + t at each time t before `end`.
inline Sensor ramp(bool pipelined, std::int64_t end = forever) {
  return {.read =
              [=](const View& frame, std::int64_t time) {
                frame.set(0, static_cast<double>(100 + time));
                return time < end ? Reading::data : Reading::ended;
              },
          .pipelined = pipelined};
}

inline Actuator into(EventLog<double>& events, bool pipelined) {
  return {.write = [&](const ConstView& value, std::int64_t) { events.add(value[0]); },
          .pipelined = pipelined};
}

}  // namespace pinion::testing
