#include "optimizer/passes/passes.hpp"

namespace pinion::optimizer {

Computation isolate_reductions(const Computation& computation) {
  return rewrite(computation, [&](ir::Graph& into, ir::NodeId id, const ir::NodeIds& in) {
    const ir::Node& node = computation.graph[id];
    const bool isolates = node.op == ir::Op::reduce && !into[in[0]].is_given();
    return into.copy(computation.graph, node,
                     isolates ? ir::NodeIds{into.scalar(ir::Op::store, in)} : in);
  });
}

}  // namespace pinion::optimizer
