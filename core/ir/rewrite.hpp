#pragma once

#include <functional>
#include <optional>

#include "core/ir/graph.hpp"

namespace pinion::ir {

/// A graph and the values wanted from it.
struct Computation {
  Graph graph;
  NodeIds roots;
};

/// Builds the replacement for node `id` in `into`, given its operands there, or returns nothing to
/// have the node copied.
using Rule = std::function<std::optional<NodeId>(Graph& into, NodeId id, const NodeIds& operands)>;

/// Copies what `roots` need from one graph into another, through `rule`, and returns the new roots.
/// Unneeded nodes stay behind and equal results merge, so every pass that is built on this also
/// removes dead code and common subexpressions. Where `stop` holds, `rule` gets no operands.
NodeIds rewrite_into(Graph& into, const Graph& from, const NodeIds& roots, const Rule& rule = {},
                     const std::function<bool(NodeId)>& stop = {});

/// The same, into a new graph.
Computation rewrite(const Computation& from, const Rule& rule);

}  // namespace pinion::ir
