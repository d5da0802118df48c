// All the memory that a plan takes on its device, including what routines allocate for themselves.
#pragma once

#include "allocation/plan.hpp"

namespace pinion::allocation {

/// On a CPU, each buffer starts up to this far into its allocation, so that planes do not compete
/// for the same cache sets.
constexpr std::int64_t max_buffer_offset = 16 << 10;

struct MemoryNeed {
  /// What the plan holds while it runs.
  std::int64_t lasting = 0;
  /// The most that it holds at any time. Preparing a routine takes more for a moment.
  std::int64_t peak = 0;
  /// The size of its largest single buffer.
  std::int64_t largest = 0;
};

MemoryNeed memory_need(const Plan& plan);

inline std::int64_t device_bytes(const Plan& plan) { return memory_need(plan).lasting; }

}  // namespace pinion::allocation
