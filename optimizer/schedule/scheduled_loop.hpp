#pragma once

#include "optimizer/schedule/candidate.hpp"

namespace pinion::optimizer {

/// The kernels of a loop. Their input slots are the loop's operands, and then `further_registers`.
struct ScheduledLoop {
  /// The shapes of the reductions that each iteration computes for the next.
  std::vector<Shape> further_registers{};
  /// Computes those reductions for the first iteration.
  Candidate prime{};
  /// The time blocks that the loop takes in turn, longest first.
  std::vector<TimeBlock> blocks{};
  /// The cost model's estimate for the whole loop, which guesses a count that is not known.
  double seconds = 0;
  /// If all of the loop can be one resident kernel, its groups and work-items.
  std::optional<ResidentKernel> resident{};
  /// What the loop adds to a resident kernel.
  std::size_t operations = 0;
  std::int64_t planes = 0;
};

}  // namespace pinion::optimizer
