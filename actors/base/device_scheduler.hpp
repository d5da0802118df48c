#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>

#include "core/support/stopwatch.hpp"

namespace pinion::actors {

/// Shares a device's time equally among the simulations that want it. A driver would alternate
/// between their launches, and so starve the one whose launches are short. No call waits.
class DeviceScheduler {
 public:
  using ClientId = std::uint64_t;

  /// Whether a batch may start now. If not, `wake` is called when it is worth asking again.
  bool try_acquire(ClientId client, std::function<void()> wake);
  /// Reports the end of such a batch.
  void release(ClientId client, double seconds);
  void remove(ClientId client);

 private:
  struct Usage {
    double used_seconds = 0;
    int batches = 0;
    Stopwatch since_progress{};
    /// Set while it waits.
    std::function<void()> wake{};
  };

  void wake_next() const;

  std::mutex mutex_;
  std::map<ClientId, Usage> usage_;
  /// What the latest taker had used. An idle member saves up no claim beyond it.
  double virtual_seconds_ = 0;
};

}  // namespace pinion::actors
