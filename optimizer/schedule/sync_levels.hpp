// Orders nodes by the device-wide synchronisations that must precede them. A kernel can read only
// what was stored at an earlier sync level. `Op::call` nodes never share a level with others.
//
// A chain is the nodes of one domain that could be one kernel, if windows cost nothing.
#pragma once

#include <vector>

#include "core/ir/rewrite.hpp"

namespace pinion::optimizer {

/// The nodes of a computation, divided into chains. The vectors of `level`, `chain` and `stored`
/// have an entry for each node of the graph.
struct SyncLevels {
  std::vector<int> level;
  std::vector<std::size_t> chain;
  /// Whether the node must go to memory, however kernels are formed.
  std::vector<bool> stored;
  /// Whether a kernel computes the node by itself. The bodies of folds, and nodes that are not
  /// storable, are computed by their users instead.
  std::vector<bool> is_member;
  /// The nodes that the roots need, operands first.
  ir::NodeIds order;
  /// For each chain, how many cells its longest series of stencils reaches.
  std::vector<std::int64_t> chain_reaches;
};

/// Gives nodes the levels that reductions, calls and far loads force. With `in_one_pass`, all work
/// on a large domain waits until it can be one chain.
SyncLevels assign_sync_levels(const ir::Computation& computation, bool keeps_branches_apart,
                              bool in_one_pass);

/// Divides each chain into further levels, so that none reaches further than the chain's entry of
/// `max_reaches`. The result's `order` has only members, with those of a level and domain together.
SyncLevels cut_chains(const ir::Graph& graph, SyncLevels levels,
                      const std::vector<std::int64_t>& max_reaches);

}  // namespace pinion::optimizer
