#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>

#include "core/support/stopwatch.hpp"

namespace pinion::actors {

/// Divides a device's time equally among the simulations that use it. The driver would alternate
/// between their launches, and so starve a simulation whose launches are short. No method waits.
class DeviceScheduler {
 public:
  using ClientId = std::uint64_t;

  /// Returns whether the client may start a batch now. If it may not, `wake` is called when the
  /// client should try again.
  bool try_acquire(ClientId client, std::function<void()> wake);
  /// Reports that a batch which `try_acquire` allowed has ended, after `seconds` on the device.
  void release(ClientId client, double seconds);
  void remove(ClientId client);

 private:
  struct Usage {
    double used_seconds = 0;
    int batches = 0;
    Stopwatch since_progress{};
    /// Non-null while the client is waiting for the device.
    std::function<void()> wake{};
  };

  void wake_next() const;

  std::mutex mutex_;
  std::map<ClientId, Usage> usage_;
  /// The device time that the most recently admitted client had used. A client that returns from
  /// being idle starts from at least this much, so that idling earns no credit.
  double virtual_seconds_ = 0;
};

}  // namespace pinion::actors
