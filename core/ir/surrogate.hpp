// A value that is differentiated as if another formula, its **surrogate**, had given it.
//
// The pair is a `select` whose condition always holds, so code that does not look for one still
// computes the right value.
#pragma once

#include "core/ir/graph.hpp"

namespace pinion::ir {

/// Returns a node with the values of `value` and the derivative of `surrogate`.
NodeId with_surrogate(Graph& graph, NodeId value, NodeId surrogate);

/// Whether `with_surrogate` made a node. Its operand 1 is the value, and 2 is the surrogate.
bool has_surrogate(const Graph& graph, const Node& node);

}  // namespace pinion::ir
