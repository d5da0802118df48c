#include <utility>

#include "optimizer/passes/passes.hpp"

namespace pinion::optimizer {

using ir::NodeId;
using ir::Op;

namespace {

/// Returns the position in the patch of each cell of the updated node, rounded down.
ir::Indices positions_in_patch(const ir::Update& where, const Shape& counts) {
  ir::Indices indices = ir::identity_indices(counts);
  for (std::size_t axis = 0; axis < counts.size(); ++axis) {
    const std::int64_t direction = where.steps[axis] > 0 ? 1 : -1;
    indices[axis].scales[axis] = direction;
    indices[axis].offset = -direction * where.origin[axis];
    indices[axis].divisor = std::abs(where.steps[axis]);
  }
  return indices;
}

/// Whether a node is the last of many choices, each of which may keep the one before.
bool ends_long_chain(const ir::Graph& graph, NodeId id) {
  constexpr int max_length = 8;
  for (int length = 0; length < max_length; ++length, id = graph[id].operands[1]) {
    if (graph[id].op != Op::select) return false;
  }
  return true;
}

}  // namespace

NodeId select_cells(ir::Graph& graph, const ir::Update& where, const Shape& counts, NodeId inside,
                    NodeId outside) {
  const Shape shape = graph[graph[inside].is_uniform() ? outside : inside].shape;
  const ir::Type type = graph[inside].type;
  // LLVM's time doubles with each update of a chain that names the one before twice. So there the
  // tests of position choose a flag, which then chooses once.
  const bool uses_flag = ends_long_chain(graph, outside);
  const NodeId kept = uses_flag ? graph.constant(1, type) : outside;
  NodeId chosen = uses_flag ? graph.constant(0, type) : inside;
  for (ir::Index index : positions_in_patch(where, counts)) {
    for (const Op side : {Op::before, Op::beyond})
      chosen = graph.scalar(Op::select, {graph.position(side, index, shape), kept, chosen});
    if (index.divisor == 1) continue;
    index.extent = std::exchange(index.divisor, 1);
    index.low = index.high = ir::Edge::cyclic;
    const NodeId remainder = graph.convert(graph.position(Op::coordinate, index, shape), type);
    const NodeId is_chosen = graph.scalar(Op::equal, {remainder, graph.constant(0, type)});
    chosen = graph.scalar(Op::select, {is_chosen, chosen, kept});
  }
  return uses_flag
             ? graph.scalar(Op::select, {graph.convert(chosen, ir::Type::boolean), outside, inside})
             : chosen;
}

Computation expand_places(const Computation& computation) {
  return rewrite(
      computation, [&](ir::Graph& into, NodeId id, const ir::NodeIds& in) -> std::optional<NodeId> {
        const ir::Node& node = computation.graph[id];
        if (node.op != Op::place) return std::nullopt;
        auto [where, axes] = node.as<ir::Place>();
        // The patch is put at every position of the axes, and then chosen at one.
        Shape counts = into[in[1]].shape;
        ir::Indices positions = positions_in_patch(where, counts);
        for (const std::int64_t axis : axes) {
          positions[axis] = ir::Index::fixed(0, counts.size(), 1);
          counts[axis] = node.shape[axis];
          where.origin[axis] = 0;
          where.steps[axis] = 1;
        }
        NodeId placed =
            select_cells(into, where, counts, into.load(in[1], positions, node.shape), in[0]);
        for (std::size_t k = 0; k < axes.size(); ++k) {
          // Reals are compared a vector at a time, and integers one by one.
          const ir::Type type = node.shape[axes[k]] < 1 << 24 ? node.type : ir::Type::integer;
          const NodeId own =
              into.position(Op::coordinate, ir::identity_indices(node.shape)[axes[k]], node.shape);
          const NodeId is_there =
              into.scalar(Op::equal, {into.convert(own, type), into.convert(in[2 + k], type)});
          placed = into.scalar(Op::select, {is_there, placed, in[0]});
        }
        return placed;
      });
}

void expand_updates(Computation& computation) {
  bool has_update = false;
  for (NodeId id = 0; id < computation.graph.size(); ++id)
    has_update = has_update || computation.graph[id].op == Op::update;
  if (!has_update) return;
  computation = rewrite(
      computation, [&](ir::Graph& into, NodeId id, const ir::NodeIds& in) -> std::optional<NodeId> {
        const ir::Node& node = computation.graph[id];
        if (node.op != Op::update) return std::nullopt;
        const auto& where = node.as<ir::Update>();
        const ir::Node& patch = into[in[1]];
        const NodeId placed =
            patch.op == Op::load && !patch.gathers()
                ? patch.operands[0]
                : into.load(in[1], positions_in_patch(where, patch.shape), node.shape);
        return select_cells(into, where, patch.shape, placed, in[0]);
      });
}

}  // namespace pinion::optimizer
