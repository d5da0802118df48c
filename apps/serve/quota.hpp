#pragma once

#include <atomic>

#include "apps/serve/http.hpp"

namespace pinion::serve {

/// A limit on how much of a resource all requests together may hold.
class Quota {
 public:
  /// `message` is the error that a request gets when the quota is used up.
  Quota(std::int64_t capacity, const char* message) : capacity_(capacity), message_(message) {}

  /// Reserves `amount` until the lease is dropped, or throws if that exceeds the capacity. If
  /// nothing else is reserved, any amount is allowed.
  Lease take(std::int64_t amount) {
    const std::int64_t before = taken_.fetch_add(amount);
    Lease lease(nullptr, [this, amount](void*) { taken_ -= amount; });
    if (before > 0 && before + amount > capacity_)
      throw HttpError(HttpStatus::unavailable, "{}; try again", message_);
    return lease;
  }

 private:
  std::int64_t capacity_;
  const char* message_;
  std::atomic<std::int64_t> taken_ = 0;
};

}  // namespace pinion::serve
