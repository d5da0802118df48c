#include "core/ir/rewrite.hpp"

#include <unordered_map>

namespace pinion::ir {

bool calls_host(const Computation& computation) {
  return std::ranges::any_of(needed_by(computation.graph, computation.roots),
                             [&](NodeId id) { return computation.graph.calls_host(id); });
}

NodeIds rewrite_into(Graph& into, const Graph& from, const NodeIds& roots, const Rule& rule,
                     const std::function<bool(NodeId)>& stop) {
  std::unordered_map<NodeId, NodeId> replacements;
  const auto replaced = [&](NodeIds ids) {
    for (NodeId& id : ids) id = replacements.at(id);
    return ids;
  };
  const DebugInfo outer = into.current_debug_info();
  for (NodeId id : needed_by(from, roots, stop)) {
    const DebugInfo& debug_info = from.debug_info(id);
    into.current_debug_info() = {.place = debug_info.place, .step = debug_info.step + outer.step};
    const NodeIds operands = stop && stop(id) ? NodeIds{} : replaced(from[id].operands);
    const std::optional<NodeId> custom = rule ? rule(into, id, operands) : std::nullopt;
    const NodeId replacement = custom ? *custom : into.copy(from, from[id], operands);
    into.name(replacement, debug_info.name);
    replacements[id] = replacement;
  }
  into.current_debug_info() = outer;
  return replaced(roots);
}

Computation rewrite(const Computation& from, const Rule& rule) {
  Computation result;
  result.roots = rewrite_into(result.graph, from.graph, from.roots, rule);
  return result;
}

Rule with_precision(const Graph& from, Precision precision) {
  return [&from, precision](Graph& into, NodeId id, const NodeIds& operands) {
    Node node = from[id];
    if (is_real(node.type)) node.type = real_type(precision);
    return into.copy(from, std::move(node), operands);
  };
}

}  // namespace pinion::ir
