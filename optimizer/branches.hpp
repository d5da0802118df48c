// Work that need not wait for a CPU kernel must not be fused with work that does.
#pragma once

#include <vector>

#include "core/ir/graph.hpp"

namespace pinion::optimizer {

/// A number for each node of the graph. Nodes share it if they need the same CPU kernels, and are
/// needed by the same ones. No node has a lower number than its operands. `order` has the nodes
/// that count, operands first.
std::vector<int> number_branches(const ir::Graph& graph, const ir::NodeIds& order);

}  // namespace pinion::optimizer
