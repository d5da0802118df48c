#include "optimizer/passes/passes.hpp"
#include "optimizer/tiling/tile_choice.hpp"

namespace pinion::optimizer {

using ir::NodeId;

Computation split_reductions(const Computation& computation, const Target& target) {
  return rewrite(
      computation, [&](ir::Graph& into, NodeId id, const ir::NodeIds& in) -> std::optional<NodeId> {
        const ir::Node& whole = computation.graph[id];
        if (whole.op != ir::Op::reduce || !whole.as<ir::Reduce>().block.empty())
          return std::nullopt;
        NodeId partial = in[0];
        do {
          const Shape& source = into[partial].shape;
          ir::Node level = whole;
          level.operands = {partial};
          auto& reduction = std::get<ir::Reduce>(level.payload);
          const Tile tile = reduction_tile(source, reduction.kept_axes, target);
          reduction.block = tile.owned;
          reduction.patch = tile.cells;
          const std::int64_t blocks =
              element_count(tile_counts(source, reduction.block)) / element_count(whole.shape);
          if (blocks > 1) level.shape.push_back(blocks);
          partial = into.add(level);
        } while (into[partial].shape != whole.shape);
        return partial;
      });
}

}  // namespace pinion::optimizer
