#include <algorithm>
#include <set>

#include "optimizer/passes/passes.hpp"

namespace pinion::optimizer {

using ir::NodeId;
using ir::NodeIds;

NodeIds find_carriable(const Assignments& step) {
  const ir::Graph& graph = step.values.graph;
  const std::set<RegisterId> states(step.destinations.begin(), step.destinations.end());
  // A node is late if the step before cannot compute it: it needs a sensor, a reduction or a call.
  std::vector<bool> is_late(graph.size());
  NodeIds found;
  for (NodeId id : needed_by(graph, step.values.roots)) {
    const ir::Node& node = graph[id];
    if (!node.varies()) continue;
    const bool is_sensor = node.op == ir::Op::input && !states.contains(node.as<ir::Input>().slot);
    const bool follows_late =
        std::ranges::any_of(node.operands, [&](NodeId in) { return is_late[in]; });
    if (node.op == ir::Op::reduce && !follows_late) found.push_back(id);
    is_late[id] = follows_late || is_sensor || node.op == ir::Op::reduce || node.op == ir::Op::call;
  }
  return found;
}

Assignments carry(const Assignments& step, const NodeIds& reductions, const RegisterIds& slots) {
  const ir::Graph& from = step.values.graph;
  Assignments carried{.destinations = step.destinations};
  auto& [graph, roots] = carried.values;
  const auto place_of = [&](NodeId id) {
    return std::ranges::find(reductions, id) - reductions.begin();
  };
  const auto is_carried = [&](NodeId id) { return place_of(id) < std::ssize(reductions); };
  const auto as_state = [&](ir::Graph& into, NodeId id, const NodeIds&) -> std::optional<NodeId> {
    if (!is_carried(id)) return std::nullopt;
    return into.input(slots[place_of(id)], from[id]);
  };
  roots = rewrite_into(graph, from, step.values.roots, as_state, is_carried);

  const NodeIds upcoming = copy_later(graph, from, reductions, step.destinations, roots, 1);
  roots.insert(roots.end(), upcoming.begin(), upcoming.end());
  carried.destinations.insert(carried.destinations.end(), slots.begin(), slots.end());
  return carried;
}

}  // namespace pinion::optimizer
