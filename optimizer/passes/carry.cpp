#include <algorithm>

#include "optimizer/passes/passes.hpp"

namespace pinion::optimizer {

using ir::NodeId;
using ir::NodeIds;

NodeIds find_carriable(const Computation& step) {
  const ir::Graph& graph = step.graph;
  std::vector<bool> follows_reduction(graph.size());
  NodeIds found;
  for (NodeId id : needed_by(graph, step.roots)) {
    const bool is_reduction = graph[id].op == ir::Op::reduce && graph[id].varies();
    const bool is_late =
        std::ranges::any_of(graph[id].operands, [&](NodeId in) { return follows_reduction[in]; });
    if (is_reduction && !is_late) found.push_back(id);
    follows_reduction[id] = is_reduction || is_late;
  }
  return found;
}

Step carry(const Step& step, const NodeIds& reductions, const RegisterIds& slots) {
  const ir::Graph& from = step.next.graph;
  Step carried{.next = {}, .states = step.states};
  auto& [graph, roots] = carried.next;
  const auto place_of = [&](NodeId id) {
    return std::ranges::find(reductions, id) - reductions.begin();
  };
  const auto is_carried = [&](NodeId id) { return place_of(id) < std::ssize(reductions); };
  const auto as_state = [&](ir::Graph& into, NodeId id, const NodeIds&) -> std::optional<NodeId> {
    if (!is_carried(id)) return std::nullopt;
    return into.input(slots[place_of(id)], from[id].shape, ir::Change::each_step);
  };
  roots = rewrite_into(graph, from, step.next.roots, as_state, is_carried);

  const NodeIds upcoming = copy_later(graph, from, reductions, step.states, roots, 1);
  roots.insert(roots.end(), upcoming.begin(), upcoming.end());
  carried.states.insert(carried.states.end(), slots.begin(), slots.end());
  return carried;
}

}  // namespace pinion::optimizer
