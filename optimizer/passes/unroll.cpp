#include <unordered_map>

#include "optimizer/passes/passes.hpp"

namespace pinion::optimizer {

using ir::NodeId;
using ir::NodeIds;
using ir::Op;

NodeIds copy_later(ir::Graph& into, const ir::Graph& from, const NodeIds& roots,
                   const RegisterIds& states, const NodeIds& values, std::int64_t steps) {
  std::unordered_map<std::uint64_t, NodeId> value_of;
  for (std::size_t k = 0; k < values.size(); ++k) value_of[states[k]] = values[k];
  return rewrite_into(into, from, roots,
                      [&](ir::Graph&, NodeId id, const NodeIds&) -> std::optional<NodeId> {
                        const ir::Node& node = from[id];
                        if (node.op == Op::input && value_of.contains(node.id))
                          return value_of[node.id];
                        if ((node.op != Op::time && node.op != Op::random) || !node.varies())
                          return std::nullopt;
                        ir::Node later = node;
                        later.ahead += steps;
                        return into.add(later);
                      });
}

Computation unroll(const Step& step, std::int64_t count) {
  Computation all;
  for (int k = 0; k < count; ++k) {
    all.graph.current_debug_info().step = k;
    all.roots = copy_later(all.graph, step.next.graph, step.next.roots, step.states, all.roots, k);
  }
  all.graph.current_debug_info().step = 0;
  return all;
}

}  // namespace pinion::optimizer
