#include <algorithm>
#include <map>

#include "core/ir/point_list.hpp"
#include "optimizer/kernel/stencil.hpp"
#include "optimizer/passes/passes.hpp"
#include "optimizer/tiling/tile_choice.hpp"

namespace pinion::optimizer {
namespace {

using ir::NodeId;
using ir::NodeIds;
using ir::Op;

class OnChipSampler {
 public:
  OnChipSampler(const Computation& probes, const Target& target, std::int64_t grid_cells)
      : from_(probes.graph), roots_(probes.roots), target_(target), grid_cells_(grid_cells) {
    for (NodeId id : needed_by(from_, roots_)) classify(id);
  }

  Computation run() {
    Computation result;
    result.roots =
        rewrite_into(result.graph, from_, roots_, std::bind_front(&OnChipSampler::replace, this));
    return result;
  }

 private:
  bool is_on_chip(NodeId id) const {
    return from_[id].varies() && !is_small(from_[id].shape, grid_cells_) && !follows_sink_[id];
  }

  void classify(NodeId id) {
    const ir::Node& node = from_[id];
    const bool follows_sink = std::ranges::any_of(node.operands, [&](NodeId operand) {
      return follows_sink_[operand] && !from_[operand].is_uniform();
    });
    const bool needs_sink = std::ranges::any_of(node.operands, [&](NodeId operand) {
      return follows_sink_[operand] || needs_sink_[operand];
    });
    follows_sink_[id] = follows_sink;
    needs_sink_[id] = needs_sink;
    if ((!node.gathers() && node.op != Op::lookup && node.op != Op::reduce) ||
        !is_on_chip(node.operands[0]))
      return;
    const Shape& source = from_[node.operands[0]].shape;
    if (is_translation(from_, node) && are_alike(node.shape, source)) return;
    follows_sink_[id] = true;
    // One list serves all points of a source, so none may need another's value for its position.
    const bool is_listable =
        node.op == Op::lookup ? !needs_sink : node.gathers() && match_axes(node.indices(), source);
    constexpr std::int64_t max_listed_slice = 64;
    const bool is_long_slice = is_plain_slice(node) && element_count(node.shape) > max_listed_slice;
    if (is_listable && !is_long_slice) point_readers_[node.operands[0]].push_back(id);
  }

  bool is_plain_slice(const ir::Node& node) const {
    return node.gathers() && match_axes(node.indices(), from_[node.operands[0]].shape) &&
           is_slice(node.indices(), node.shape);
  }

  std::optional<NodeId> replace(ir::Graph& into, NodeId id, const NodeIds& in) {
    const ir::Node& node = from_[id];
    if (!follows_sink_[id] || node.operands.empty() || !is_on_chip(node.operands[0]))
      return std::nullopt;
    if (node.op == Op::reduce) return pooled(into, node, in[0]);
    const NodeIds& readers = point_readers_[node.operands[0]];
    const auto place = std::ranges::find(readers, id);
    if (is_plain_slice(node) && (place == readers.end() || readers.size() == 1))
      return into.add({Op::slice, node.type, node.shape, in, ir::Load{node.indices()}});
    const auto count = [&](auto end) {
      std::int64_t points = 0;
      for (auto reader = readers.begin(); reader != end; ++reader)
        points += element_count(from_[*reader].shape);
      return points;
    };
    if (place == readers.end() || !ir::can_list_points(into[in[0]].shape, count(readers.end())))
      return std::nullopt;
    if (!values_at_points_.contains(in[0]))
      values_at_points_[in[0]] = read_all(into, readers, in[0]);
    return into.load(values_at_points_[in[0]],
                     ir::unravelled({count(readers.end())}, node.shape, count(place)), node.shape);
  }

  /// Returns the values that the readers want from a source, those of one after those of another.
  NodeId read_all(ir::Graph& into, const NodeIds& readers, NodeId source) const {
    const Shape grid = into[source].shape;
    const ir::Type type = into[source].type;
    NodeIds positions;
    for (std::size_t axis = 0; axis < grid.size(); ++axis) {
      NodeIds parts;
      for (NodeId id : readers) {
        const ir::Node& reader = from_[id];
        const NodeId wanted =
            reader.op == Op::lookup
                ? rewrite_into(into, from_, {reader.operands[axis + 1]})[0]
                : into.position(Op::coordinate, reader.indices()[axis], reader.shape);
        const NodeId last = into.constant(static_cast<double>(grid[axis] - 1), type);
        const NodeId low =
            into.scalar(Op::max, {into.convert(wanted, type), into.constant(0, type)});
        parts.push_back(into.broadcast(into.scalar(Op::min, {low, last}), reader.shape));
      }
      positions.push_back(ir::concatenate(into, parts));
    }
    return ir::read_points(into, ir::list_points(into, grid, positions), source);
  }

  /// Returns a reduction with its first level as a pool. It combines the same numbers in the same
  /// order as the tree that `split_reductions` makes.
  std::optional<NodeId> pooled(ir::Graph& into, ir::Node reduction, NodeId source) const {
    auto& [kept_axes, combiner, block, patch, kept_last] = std::get<ir::Reduce>(reduction.payload);
    if (kept_axes + kept_last > 0) return std::nullopt;
    const Shape grid = into[source].shape;
    const Tile tile = reduction_tile(grid, 0, target_);
    const bool is_gpu = target_.schedule_kind == ScheduleKind::gpu;
    const ir::Pool pool{combiner, is_gpu ? tile.cells : tile.owned};
    NodeId partial =
        into.add({Op::pool, reduction.type, tile_counts(grid, pool.patch), {source}, pool});
    const std::int64_t blocks = element_count(tile_counts(grid, tile.owned));
    const Shape one_for_each_block = blocks > 1 ? Shape{blocks} : Shape{};
    if (is_gpu) {
      const ir::Reduce of_patches{0, combiner, tile.items, Shape(grid.size(), 1)};
      partial = into.add({Op::reduce, reduction.type, one_for_each_block, {partial}, of_patches});
    } else {
      partial = into.load(partial, ir::unravelled(into[partial].shape, one_for_each_block),
                          one_for_each_block);
    }
    return blocks > 1 ? into.reduce(partial, 0, combiner) : partial;
  }

  const ir::Graph& from_;
  const NodeIds& roots_;
  const Target& target_;
  std::int64_t grid_cells_;
  /// Whether a node becomes a sink, or is computed cell by cell from one.
  std::vector<bool> follows_sink_ = std::vector<bool>(from_.size());
  /// Whether a node depends on a sink in any way.
  std::vector<bool> needs_sink_ = std::vector<bool>(from_.size());
  /// For each source, the loads and lookups that its point list serves.
  std::map<NodeId, NodeIds> point_readers_;
  std::map<NodeId, NodeId> values_at_points_;
};

}  // namespace

Computation sample_on_chip(const Computation& probes, const Target& target,
                           std::int64_t grid_cells) {
  return OnChipSampler(probes, target, grid_cells).run();
}

}  // namespace pinion::optimizer
