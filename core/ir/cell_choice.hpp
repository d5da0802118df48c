// Writes the cells that an update names as tests of position.
#pragma once

#include "core/ir/graph.hpp"

namespace pinion::ir {

/// Returns the position in the patch of each cell of the updated node, rounded down.
Indices positions_in_patch(const Update& where, const Shape& counts);

/// Returns `inside` in the cells of `shape` at which an index lies inside its axis and its division
/// leaves no remainder, and `outside` in all others.
NodeId select_on_axis(Graph& graph, Index index, const Shape& shape, NodeId inside, NodeId outside);

/// Returns `inside` in the `counts` cells that an update names, and `outside` in all others.
NodeId select_cells(Graph& graph, const Update& where, const Shape& counts, NodeId inside,
                    NodeId outside);

}  // namespace pinion::ir
