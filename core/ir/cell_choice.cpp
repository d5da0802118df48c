#include "core/ir/cell_choice.hpp"

#include <utility>

namespace pinion::ir {
namespace {

/// Whether a node is the last of many choices, each of which may keep the one before.
bool ends_long_chain(const Graph& graph, NodeId id) {
  constexpr int max_length = 8;
  for (int length = 0; length < max_length; ++length, id = graph[id].operands[1]) {
    if (graph[id].op != Op::select) return false;
  }
  return true;
}

}  // namespace

Indices positions_in_patch(const Update& where, const Shape& counts) {
  Indices indices = identity_indices(counts);
  for (std::size_t axis = 0; axis < counts.size(); ++axis) {
    const std::int64_t direction = where.steps[axis] > 0 ? 1 : -1;
    indices[axis].scales[axis] = direction;
    indices[axis].offset = -direction * where.origin[axis];
    indices[axis].divisor = std::abs(where.steps[axis]);
  }
  return indices;
}

NodeId select_on_axis(Graph& graph, Index index, const Shape& shape, NodeId inside,
                      NodeId outside) {
  for (const Op side : {Op::before, Op::beyond})
    inside = graph.scalar(Op::select, {graph.position(side, index, shape), outside, inside});
  if (index.divisor == 1) return inside;
  const Type type = graph[inside].type;
  index.extent = std::exchange(index.divisor, 1);
  index.low = index.high = Edge::cyclic;
  const NodeId remainder = graph.convert(graph.position(Op::coordinate, index, shape), type);
  const NodeId is_chosen = graph.scalar(Op::equal, {remainder, graph.constant(0, type)});
  return graph.scalar(Op::select, {is_chosen, inside, outside});
}

NodeId select_cells(Graph& graph, const Update& where, const Shape& counts, NodeId inside,
                    NodeId outside) {
  const Shape shape = graph[graph[inside].is_uniform() ? outside : inside].shape;
  const Type type = graph[inside].type;
  // LLVM's time doubles with each update of a chain that names the one before twice. So there the
  // tests of position choose a flag, which then chooses once.
  const bool uses_flag = ends_long_chain(graph, outside);
  const NodeId kept = uses_flag ? graph.constant(1, type) : outside;
  NodeId chosen = uses_flag ? graph.constant(0, type) : inside;
  for (const Index& index : positions_in_patch(where, counts))
    chosen = select_on_axis(graph, index, shape, chosen, kept);
  return uses_flag
             ? graph.scalar(Op::select, {graph.convert(chosen, Type::boolean), outside, inside})
             : chosen;
}

}  // namespace pinion::ir
