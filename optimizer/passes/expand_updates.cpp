#include "optimizer/passes/passes.hpp"

namespace pinion::optimizer {

using ir::NodeId;
using ir::Op;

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
