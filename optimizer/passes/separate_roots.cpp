#include <unordered_set>

#include "optimizer/passes/passes.hpp"

namespace pinion::optimizer {

void separate_roots(Computation& computation) {
  auto& [graph, roots] = computation;
  std::unordered_set<ir::NodeId> seen;
  for (std::size_t k = 0; k < roots.size(); ++k) {
    const ir::NodeId id = roots[k];
    const ir::Node& root = graph[id];
    if (seen.insert(id).second && root.op != ir::Op::input && root.op != ir::Op::constant) continue;
    graph.current_debug_info() = graph.debug_info(id);
    roots[k] = graph.add({ir::Op::copy, root.type, root.shape, {id}, ir::Copy{k}});
  }
}

}  // namespace pinion::optimizer
