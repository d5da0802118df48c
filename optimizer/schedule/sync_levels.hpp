// When each node is computed. A kernel can read what others stored only in earlier rounds. A round
// has calls, or else none.
#pragma once

#include <vector>

#include "core/ir/rewrite.hpp"

namespace pinion::optimizer {

/// The shape that a kernel iterates over to compute the node.
const Shape& domain_of(const ir::Graph& graph, ir::NodeId id);

/// Each vector has an entry for each node of the graph.
struct SyncLevels {
  std::vector<int> level;
  /// Whether the node must go to memory, however kernels are formed.
  std::vector<bool> stored;
  /// The nodes to compute, operands first, with those of one round and domain together. The bodies
  /// of folds go with their folds, and are left out.
  ir::NodeIds order;
};

/// Stencils share a round with their sources until a chain of them reaches `most_reach` cells.
SyncLevels assign_sync_levels(const ir::Computation& computation, std::int64_t max_reach,
                              bool keeps_branches_apart);

}  // namespace pinion::optimizer
