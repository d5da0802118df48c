#include <algorithm>
#include <set>

#include "optimizer/passes/passes.hpp"

namespace pinion::optimizer {

using ir::NodeId;
using ir::NodeIds;

NodeIds find_carriable(const Step& step) {
  const ir::Graph& graph = step.next.graph;
  const std::set<std::uint64_t> states(step.states.begin(), step.states.end());
  // Whether the step before could not have it, or only at a price.
  std::vector<bool> is_late(graph.size());
  NodeIds found;
  for (NodeId id : needed_by(graph, step.next.roots)) {
    const ir::Node& node = graph[id];
    if (!node.varies()) continue;
    const bool is_sensor = node.op == ir::Op::input && !states.contains(node.id);
    const bool follows_late =
        std::ranges::any_of(node.operands, [&](NodeId in) { return is_late[in]; });
    if (node.op == ir::Op::reduce && !follows_late) found.push_back(id);
    is_late[id] = follows_late || is_sensor || node.op == ir::Op::reduce || node.op == ir::Op::call;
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
    return into.input(slots[place_of(id)], from[id].shape, ir::Variability::each_step);
  };
  roots = rewrite_into(graph, from, step.next.roots, as_state, is_carried);

  const NodeIds upcoming = copy_later(graph, from, reductions, step.states, roots, 1);
  roots.insert(roots.end(), upcoming.begin(), upcoming.end());
  carried.states.insert(carried.states.end(), slots.begin(), slots.end());
  return carried;
}

}  // namespace pinion::optimizer
