#include <map>
#include <ranges>
#include <unordered_set>

#include "optimizer/passes/passes.hpp"

namespace pinion::optimizer {

void separate_loops(Computation& computation) {
  const ir::Graph& graph = computation.graph;
  const auto is_loop = [&](ir::NodeId id) { return graph.loop_of(id) != nullptr; };
  if (std::ranges::none_of(std::views::iota(ir::NodeId{0}, graph.size()), is_loop)) return;
  std::map<std::pair<const ir::Loop*, ir::NodeIds>, ir::NodeIds> operands_of;
  // The roots' copies have the lower numbers.
  std::size_t copies = computation.roots.size();
  computation = rewrite(
      computation,
      [&](ir::Graph& into, ir::NodeId id, const ir::NodeIds& in) -> std::optional<ir::NodeId> {
        if (!is_loop(id)) return std::nullopt;
        const auto [use, is_new] = operands_of.try_emplace({graph.loop_of(id), in}, in);
        for (std::size_t k = 0; is_new && k < graph.loop_of(id)->body->roots.size(); ++k) {
          use->second[k] = into.add(
              {ir::Op::copy, into[in[k]].type, into[in[k]].shape, {in[k]}, ir::Copy{copies++}});
          into.name(use->second[k], into.debug_info(in[k]).name);
        }
        return into.copy(graph, graph[id], use->second);
      });
}

void separate_roots(Assignments& assignments, const RegisterFormats& formats) {
  auto& [graph, roots] = assignments.values;
  std::unordered_set<ir::NodeId> seen;
  for (std::size_t k = 0; k < roots.size(); ++k) {
    const ir::NodeId id = roots[k];
    const ir::Node& root = graph[id];
    // The roots after the destinations are samples, which have the full width.
    const NumberFormat format = k < assignments.destinations.size()
                                    ? formats.of(assignments.destinations[k])
                                    : NumberFormat{};
    if (root.format == format && seen.insert(id).second && root.op != ir::Op::input &&
        root.op != ir::Op::constant && graph.loop_of(id) == nullptr)
      continue;
    graph.current_debug_info() = graph.debug_info(id);
    roots[k] = graph.add(
        {ir::Op::copy, root.type, root.shape, {id}, ir::Copy{k}, root.variability, format});
  }
}

}  // namespace pinion::optimizer
