// Work that is not to be fused, because it could run at the same time elsewhere.
#pragma once

#include <vector>

#include "core/ir/graph.hpp"

namespace pinion::optimizer {

/// A number for each node of the graph. Nodes share it if they need the same CPU kernels, and are
/// needed by the same ones. No node has a lower number than its operands. `order` has the nodes
/// that count, operands first.
std::vector<int> number_branches(const ir::Graph& graph, const ir::NodeIds& order);

/// The same for parts of the graph that share no changing grid. All other nodes have the number 0.
std::vector<int> number_components(const ir::Graph& graph, const ir::NodeIds& order);

}  // namespace pinion::optimizer
