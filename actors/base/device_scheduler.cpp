#include "actors/base/device_scheduler.hpp"

#include <algorithm>

namespace pinion::actors {

bool DeviceScheduler::try_acquire(ClientId client, std::function<void()> wake) {
  // A simulation whose batch is stuck must not stop the others.
  constexpr double max_slice_seconds = 0.5;
  const std::scoped_lock lock(mutex_);
  Usage& own = usage_[client];
  if (own.batches == 0 && !own.wake)
    own.used_seconds = std::max(own.used_seconds, virtual_seconds_);
  const bool must_wait = std::ranges::any_of(usage_, [&](const auto& entry) {
    const auto& [other, usage] = entry;
    if (other == client) return false;
    if (usage.batches > 0) return usage.since_progress.seconds() < max_slice_seconds;
    return usage.wake && usage.used_seconds < own.used_seconds;
  });
  own.wake = must_wait ? std::move(wake) : nullptr;
  if (must_wait) return false;
  if (own.batches++ == 0) own.since_progress = {};
  virtual_seconds_ = own.used_seconds;
  return true;
}

void DeviceScheduler::release(ClientId client, double seconds) {
  const std::scoped_lock lock(mutex_);
  Usage& own = usage_[client];
  own.used_seconds += seconds;
  own.since_progress = {};
  if (--own.batches == 0) wake_next();
}

void DeviceScheduler::remove(ClientId client) {
  const std::scoped_lock lock(mutex_);
  if (usage_.erase(client) > 0) wake_next();
}

void DeviceScheduler::wake_next() const {
  const Usage* next = nullptr;
  for (const auto& [client, usage] : usage_) {
    const bool is_idle = usage.wake && usage.batches == 0;
    if (is_idle && (next == nullptr || usage.used_seconds < next->used_seconds)) next = &usage;
  }
  if (next != nullptr) next->wake();
}

}  // namespace pinion::actors
