#pragma once

#include <string>

#include "core/ir/call.hpp"
#include "optimizer/kernel/target.hpp"

namespace pinion::opencl {

/// A program with the kernel `sweep`. That takes the call's operands, its results, and a zero.
struct SweepSource {
  std::string text{};
  std::int64_t groups = 1;
  std::int64_t group_items = 1;
  /// The results that must be copies of their operands before the kernel starts.
  std::vector<std::size_t> copied{};
};

/// Writes the kernel for a call that is a sweep, with at most `max_items` work-items in a group.
SweepSource write_sweep(const ir::Call& call, const optimizer::Target& target,
                        std::int64_t max_items);

}  // namespace pinion::opencl
