#include "optimizer/kernel/kernel.hpp"

#include <fmt/format.h>

namespace pinion::optimizer {

std::string to_string(const Tile& tile) {
  std::string text = fmt::format("{} {}", tile.streams ? "streaming tiles" : "tiles",
                                 pinion::to_string(tile.owned));
  if (!tile.items.empty()) {
    text += fmt::format(", {} work-items of {} cells", pinion::to_string(tile.items),
                        pinion::to_string(tile.cells));
  }
  if (tile.shuffles) text += ", shuffles";
  if (tile.prefetches) text += ", prefetches";
  return tile.unrolled > 1 ? fmt::format("{}, {} rows a turn", text, tile.unrolled) : text;
}

const Shape& domain_of(const ir::Graph& graph, ir::NodeId id) {
  return graph[graph[id].is_sink() ? graph[id].operands.back() : id].shape;
}

std::int64_t largest_domain(const ir::Graph& graph, const ir::NodeIds& nodes) {
  std::int64_t cells = 1;
  for (ir::NodeId id : nodes) cells = std::max(cells, element_count(domain_of(graph, id)));
  return cells;
}

bool compute_the_same(const Kernel& a, const Kernel& b) {
  if (a.graph.size() != b.graph.size() || a.outputs != b.outputs || a.domain != b.domain)
    return false;
  for (ir::NodeId id = 0; id < a.graph.size(); ++id) {
    if (!(a.graph[id] == b.graph[id])) return false;
    // The interpreter's kernels hold calls, which a node names only by their place in its graph.
    if (a.graph[id].op == ir::Op::call && !(a.graph.call_of(id) == b.graph.call_of(id)))
      return false;
  }
  return true;
}

}  // namespace pinion::optimizer
