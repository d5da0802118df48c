// Finds the parts of a graph that could run at the same time, and so must not be fused.
#pragma once

#include <vector>

#include "core/ir/graph.hpp"

namespace pinion::optimizer {

/// Returns a branch number for each node of the graph. Nodes are in one branch if they need the
/// same CPU kernels, and are needed by the same ones. No node has a lower number than its operands.
/// `order` has the nodes to consider, operands first.
std::vector<int> number_branches(const ir::Graph& graph, const ir::NodeIds& order);

/// Numbers the connected components of the graph, counting only the nodes that have axes and vary
/// from step to step. Returns a number for each node, which is 0 for all other nodes.
std::vector<int> number_components(const ir::Graph& graph, const ir::NodeIds& order);

}  // namespace pinion::optimizer
