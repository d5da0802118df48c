#include "optimizer/kernel/stencil.hpp"

#include <algorithm>
#include <set>

#include "core/support/arithmetic.hpp"
#include "optimizer/kernel/region.hpp"

namespace pinion::optimizer {
namespace {

ir::Edge edge_crossed(const ir::Index& index) { return index.offset < 0 ? index.low : index.high; }

}  // namespace

bool is_translation(const ir::Graph& graph, const ir::Node& load) {
  if (!load.gathers()) return false;
  const Shape& source = graph[load.operands[0]].shape;
  if (source.size() != load.shape.size() || !match_axes(load.indices(), source)) return false;
  for (std::size_t axis = 0; axis < source.size(); ++axis) {
    const ir::Index& index = load.indices()[axis];
    if (!index.follows(axis) && (load.shape[axis] > 1 || index.first_axis())) return false;
  }
  return true;
}

bool are_alike(const Shape& a, const Shape& b) {
  const auto are_close = [](std::int64_t x, std::int64_t y) {
    return std::abs(x - y) <= 4 * max_stencil_radius;
  };
  return !a.empty() && std::ranges::equal(a, b, are_close) &&
         (a.back() == b.back() || std::min(a.back(), b.back()) >= max_lanes);
}

bool is_stencil(const ir::Graph& graph, const ir::Node& load) {
  if (!load.gathers() || graph[load.operands[0]].shape != load.shape ||
      !match_axes(load.indices(), load.shape))
    return false;
  for (std::size_t axis = 0; axis < load.shape.size(); ++axis) {
    const ir::Index& index = load.indices()[axis];
    if (!index.follows(axis) || std::abs(index.offset) > max_stencil_radius) return false;
  }
  return true;
}

std::vector<EdgeCase> edge_cases(const ir::Index& index) {
  std::vector<EdgeCase> cases;
  if (edge_crossed(index) == ir::Edge::any || wraps(index)) return cases;
  for (std::int64_t k = 0; k < std::min(std::abs(index.offset), index.extent); ++k) {
    const std::int64_t position = index.offset < 0 ? k : index.extent - 1 - k;
    cases.push_back({position, index.resolve(position + index.offset) - position});
  }
  return cases;
}

bool wraps(const ir::Index& index) { return edge_crossed(index) == ir::Edge::cyclic; }

std::vector<Shape> stencil_offsets(const ir::Node& load) {
  std::vector<Shape> all{{}};
  for (const ir::Index& index : load.indices()) {
    std::set<std::int64_t> on_axis{index.offset};
    for (const EdgeCase& edge : edge_cases(index)) on_axis.insert(edge.offset);
    std::vector<Shape> longer;
    for (const Shape& earlier : all) {
      for (std::int64_t offset : on_axis) longer.push_back(joined(earlier, {offset}));
    }
    all = std::move(longer);
  }
  return all;
}

bool chooses_at_border(const ir::Graph& graph, const ir::Node& node) {
  if (node.op != ir::Op::select) return false;
  ir::NodeId condition = node.operands[0];
  while (graph[condition].op == ir::Op::convert) condition = graph[condition].operands[0];
  return graph[condition].op == ir::Op::before || graph[condition].op == ir::Op::beyond;
}

std::int64_t cost_of(const ir::Graph& graph, const ir::Node& node) {
  const std::int64_t cost = info_of(node.op).cost;
  if (node.op != ir::Op::fold) return cost;
  return cost * element_count(graph[node.operands[0]].shape) / element_count(node.shape);
}

}  // namespace pinion::optimizer
