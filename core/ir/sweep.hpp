// Recognises the loops that one kernel can run from end to end, lane by lane.
#pragma once

#include "core/ir/rewrite.hpp"

namespace pinion::ir {

/// A sweep that gives the results of a loop. It takes the loop's operands.
struct LoopAsSweep {
  std::shared_ptr<const Call> call;
  /// For each result of the loop, the sweep's result that holds it. That of a carried row or number
  /// has the shape of the lanes.
  std::vector<std::uint32_t> results;
  /// Whether an iteration needs what an earlier one computed.
  bool is_recurrence = false;
};

/// Returns a loop as a sweep, if its count is known, its index picks rows or planes, and no lane
/// reads what another has written.
std::optional<LoopAsSweep> as_sweep(const Call& loop);

}  // namespace pinion::ir
