// Orders nodes by the device-wide synchronisations that must precede them. A kernel can read only
// what was stored at an earlier sync level. `Op::call` nodes never share a level with others.
#pragma once

#include <vector>

#include "core/ir/rewrite.hpp"

namespace pinion::optimizer {

/// `level` and `stored` have an entry for each node of the graph.
struct SyncLevels {
  std::vector<int> level;
  /// Whether the node must go to memory, however kernels are formed.
  std::vector<bool> stored;
  /// The nodes to compute, operands first, with those of one level and domain together. The bodies
  /// of folds, and nodes that are not storable, are computed by their users and left out.
  ir::NodeIds order;
};

/// Stencils stay at the level of their sources until a chain of them reaches `max_reach` cells.
SyncLevels assign_sync_levels(const ir::Computation& computation, std::int64_t max_reach,
                              bool keeps_branches_apart);

}  // namespace pinion::optimizer
