#include "core/ir/rewrite.hpp"

#include <unordered_map>

namespace pinion::ir {

NodeIds rewrite_into(Graph& into, const Graph& from, const NodeIds& roots, const Rule& rule,
                     const std::function<bool(NodeId)>& stop) {
  std::unordered_map<NodeId, NodeId> replacements;
  const auto replaced = [&](NodeIds ids) {
    for (NodeId& id : ids) id = replacements.at(id);
    return ids;
  };
  const Note outer = into.current_note();
  for (NodeId id : needed_by(from, roots, stop)) {
    const Note& note = from.note(id);
    into.current_note() = {.place = note.place, .step = note.step + outer.step};
    const NodeIds operands = stop && stop(id) ? NodeIds{} : replaced(from[id].operands);
    const std::optional<NodeId> custom = rule ? rule(into, id, operands) : std::nullopt;
    const NodeId replacement = custom ? *custom : into.copy(from, id, operands);
    into.name(replacement, note.name);
    replacements[id] = replacement;
  }
  into.current_note() = outer;
  return replaced(roots);
}

Computation rewrite(const Computation& from, const Rule& rule) {
  Computation result;
  result.roots = rewrite_into(result.graph, from.graph, from.roots, rule);
  return result;
}

}  // namespace pinion::ir
