#pragma once

#include <atomic>

#include "apps/serve/http.hpp"

namespace pinion::serve {

/// Something of which all requests together may hold only so much.
class Allowance {
 public:
  /// `excess` says what is wrong when it is used up.
  Allowance(std::int64_t capacity, const char* excess) : capacity_(capacity), excess_(excess) {}

  /// A request that is alone may take any amount.
  Lease take(std::int64_t amount) {
    const std::int64_t before = taken_.fetch_add(amount);
    Lease lease(nullptr, [this, amount](void*) { taken_ -= amount; });
    if (before > 0 && before + amount > capacity_)
      throw Refusal(HttpStatus::unavailable, "{}; try again", excess_);
    return lease;
  }

 private:
  std::int64_t capacity_;
  const char* excess_;
  std::atomic<std::int64_t> taken_ = 0;
};

}  // namespace pinion::serve
