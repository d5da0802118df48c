#include <algorithm>

#include "optimizer/passes/passes.hpp"

namespace pinion::optimizer {
namespace {

using ir::NodeId;
using ir::Op;

/// A fold of at most this many terms may read across the lanes of its vectors.
constexpr std::int64_t max_short_run = 32;

class ReductionFolder {
 public:
  ReductionFolder(ir::Graph& graph, Op combiner, const Target& target)
      : graph_(graph), combiner_(combiner), target_(target) {}

  /// Combines an axis that is not the last, in runs that are then combined in turn.
  NodeId along(NodeId source, std::size_t axis) {
    Shape shape = graph_[source].shape;
    const std::int64_t length = shape[axis];
    const std::int64_t run = run_for(length, element_count(shape) / length);
    if (run >= length) return whole_axis(source, axis);
    shape[axis] = ceil_div(length, run);
    return along(fold(in_runs(source, axis, joined(shape, {run}), run, 1)), axis);
  }

  /// Combines the last axis. Each lane first takes every `width`-th cell, so that it reads vectors.
  NodeId along_rows(NodeId source) {
    const Shape whole = graph_[source].shape;
    const std::size_t axis = whole.size() - 1;
    const std::int64_t width = width_for(whole[axis]);
    if (width >= whole[axis]) return whole_axis(source, axis);
    Shape reader = joined(whole, {ceil_div(whole[axis], width)});
    reader[axis] = width;
    const bool is_stored = graph_[source].is_given() || graph_[source].op == Op::fold;
    if (!is_stored || whole[axis] % width != 0)
      return along_rows(fold(in_runs(source, axis, reader, 1, width)));
    // As a view of the source, the vectors are known to be aligned.
    ir::Indices view = ir::identity_indices(reader);
    std::swap(view[axis], view[axis + 1]);
    return along_rows(fold(graph_.load(source, view, reader)));
  }

 private:
  /// On a GPU, even a short row is read as vectors first, since each load takes a cache line there.
  std::int64_t width_for(std::int64_t length) const {
    if (target_.schedule_kind == ScheduleKind::gpu)
      return length > max_short_run ? max_lanes : (length >= max_lanes ? 4 : length);
    if (length <= max_short_run) return length;
    return length >= 32 * max_short_run ? max_short_run : max_lanes;
  }

  /// A GPU needs many work-items, and a CPU can follow only some rows at a time.
  std::int64_t run_for(std::int64_t length, std::int64_t results) const {
    if (target_.schedule_kind != ScheduleKind::gpu) return length <= 16 ? length : 8;
    const std::int64_t runs = ceil_div(4096 * target_.compute_units, results);
    return std::clamp<std::int64_t>(ceil_div(length, runs), 32, 512);
  }

  NodeId whole_axis(NodeId source, std::size_t axis) {
    Shape reader = graph_[source].shape;
    const auto at = static_cast<std::ptrdiff_t>(axis);
    std::rotate(reader.begin() + at, reader.begin() + at + 1, reader.end());
    ir::Indices indices = ir::identity_indices(reader);
    std::rotate(indices.begin() + at, indices.end() - 1, indices.end());
    const NodeId moved = graph_.load(source, indices, reader);
    // Work that is moved into a fold would round as the fold's vectors do, in some schedules only.
    const bool is_computed =
        moved == source && !graph_[source].is_given() && graph_[source].op != Op::fold;
    return fold(is_computed ? graph_.scalar(Op::store, {source}) : moved);
  }

  /// Reads `axis` at `scale` times the reader's position there, plus `stride` times its last one.
  NodeId in_runs(NodeId source, std::size_t axis, const Shape& reader, std::int64_t scale,
                 std::int64_t stride) {
    ir::Indices indices = ir::identity_indices(reader);
    indices.pop_back();
    ir::Index& index = indices[axis];
    index.extent = graph_[source].shape[axis];
    index.scales[axis] = scale;
    index.scales.back() = stride;
    const NodeId none = graph_.constant(ir::identity_of(combiner_), graph_[source].type);
    return graph_.scalar(Op::select, {graph_.position(Op::beyond, index, reader), none,
                                      graph_.load(source, indices, reader)});
  }

  NodeId fold(NodeId terms) {
    Shape shape = graph_[terms].shape;
    shape.pop_back();
    return graph_.add(
        {Op::fold, graph_[terms].type, std::move(shape), {terms}, ir::Fold{combiner_, false}});
  }

  ir::Graph& graph_;
  Op combiner_;
  const Target& target_;
};

}  // namespace

Computation fold_reductions(const Computation& computation, const Target& target) {
  return rewrite(computation,
                 [&](ir::Graph& into, NodeId id, const ir::NodeIds& in) -> std::optional<NodeId> {
                   const ir::Node& node = computation.graph[id];
                   if (node.op != Op::reduce) return std::nullopt;
                   const auto& reduction = node.as<ir::Reduce>();
                   ReductionFolder folder(into, reduction.combiner, target);
                   if (reduction.kept_last > 0) return folder.along(in[0], reduction.kept_axes);
                   // A tree takes a work-group for each result, which short rows cannot keep busy.
                   constexpr std::int64_t min_results = 1024;
                   constexpr std::int64_t max_row = 4096;
                   const Shape& source = into[in[0]].shape;
                   if (source.size() > reduction.kept_axes + 1 || source.back() > max_row ||
                       element_count(node.shape) < min_results)
                     return std::nullopt;
                   return folder.along_rows(in[0]);
                 });
}

}  // namespace pinion::optimizer
