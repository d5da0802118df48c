#include "core/ir/surrogate.hpp"

#include <cmath>

namespace pinion::ir {

// A circuit's own conditions are converted from reals, so none of them is a bare comparison of
// these two constants.
NodeId with_surrogate(Graph& graph, NodeId value, NodeId surrogate) {
  const NodeId always = graph.scalar(Op::less, {graph.constant(-INFINITY, field_element),
                                                graph.constant(INFINITY, field_element)});
  return graph.scalar(Op::select, {always, value, surrogate});
}

bool has_surrogate(const Graph& graph, const Node& node) {
  if (node.op != Op::select) return false;
  const Node& condition = graph[node.operands[0]];
  const auto is = [&](std::size_t place, double value) {
    return graph[condition.operands[place]].payload == Payload(Constant{value});
  };
  return condition.op == Op::less && is(0, -INFINITY) && is(1, INFINITY);
}

}  // namespace pinion::ir
