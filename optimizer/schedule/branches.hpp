// Finds the parts of a graph that could run at the same time, and so must not be fused.
#pragma once

#include <vector>

#include "core/ir/graph.hpp"

namespace pinion::optimizer {

/// Returns a branch number for each node of the graph. Nodes are in one branch if they need the
/// same CPU kernels, and are needed by the same ones. No node has a lower number than its operands.
/// `order` has the nodes to consider, operands first.
std::vector<int> number_branches(const ir::Graph& graph, const ir::NodeIds& order);

/// Returns a component number for each node of the graph. Components have no changing grid in
/// common. A node that is no changing grid has the number 0.
std::vector<int> number_components(const ir::Graph& graph, const ir::NodeIds& order);

}  // namespace pinion::optimizer
