// What a resident kernel takes, and where its work-groups must wait for each other.
#pragma once

#include "allocation/plan.hpp"

namespace pinion::allocation {

struct ResidentLayout {
  /// The registers that the kernel takes, in order.
  RegisterIds arguments{};
  /// Where a kernel that repeats its phase writes the phase's results, in bytes from the start of
  /// one repeat's samples. Those registers are no arguments.
  std::vector<std::int64_t> sample_offsets{};
  std::int64_t sample_bytes = 0;
  /// For each task, how many tiles it has. Each group computes a lone tile for itself.
  std::vector<std::int64_t> tiles{};
  /// For each task, whether all groups must first have finished the tasks before it.
  std::vector<bool> waits{};
  /// Whether the kernel has a loop that can pass `max_iterations`.
  bool may_fail = false;
};

ResidentLayout lay_out_resident(const Plan& plan, PhaseId id,
                                const optimizer::ResidentKernel& kernel);

}  // namespace pinion::allocation
