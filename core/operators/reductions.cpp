#include <algorithm>

#include "core/operators/building.hpp"
#include "core/operators/registry.hpp"

namespace pinion {
namespace {

using ir::Index;
using ir::NodeId;
using ir::Op;

/// Combines runs along a node's first axis, and repeats on the results until that axis is gone.
/// Short runs keep a long sum accurate.
NodeId fold_first_axis(ir::Graph& graph, Op combiner, NodeId node) {
  constexpr std::int64_t longest_run = 64;
  for (bool is_last = false; !is_last;) {
    const Shape source = graph[node].shape;
    const std::int64_t run = std::min(source[0], longest_run);
    is_last = run == source[0];
    Shape shape(source.begin() + 1, source.end());
    if (!is_last) shape = joined({ceil_div(source[0], run)}, shape);

    const Shape reader = joined(shape, {run});
    ir::Indices indices{Index::along(shape.size(), reader.size(), source[0])};
    if (!is_last) indices[0].scales[0] = run;
    for (std::size_t axis = 1; axis < source.size(); ++axis) {
      indices.push_back(Index::along(is_last ? axis - 1 : axis, reader.size(), source[axis]));
    }
    const NodeId term = graph.scalar(
        Op::select, {graph.position(Op::beyond, indices[0], reader),
                     graph.constant(ir::identity_of(combiner)), graph.load(node, indices, reader)});
    node = graph.add({.op = Op::fold, .shape = shape, .operands = {term}, .combiner = combiner});
  }
  return node;
}

Field over_tensor(Op combiner, const Field& x) {
  ir::Graph& graph = detail::graph_of(x);
  const ir::NodeIds& planes = detail::planes_of(x);
  return detail::make_field(x, {x.shape()}, [&](std::size_t) {
    if (is_packed(x.type())) return fold_first_axis(graph, combiner, planes[0]);
    NodeId total = planes[0];
    for (std::size_t k = 1; k < planes.size(); ++k)
      total = graph.scalar(combiner, {total, planes[k]});
    return total;
  });
}

Field over_points(Op combiner, const Field& x) {
  if (x.shape().empty()) return x;
  const FieldType type{{}, x.type().tensor};
  const Shape kept = plane_shape(type);
  return detail::make_field(x, type, [&](std::size_t plane) {
    return detail::graph_of(x).add({.op = Op::reduce,
                                    .shape = kept,
                                    .operands = {detail::planes_of(x)[plane]},
                                    .id = kept.size(),
                                    .combiner = combiner});
  });
}

}  // namespace

Field reduce_sum(const Field& x) { return over_tensor(Op::add, x); }
Field reduce_min(const Field& x) { return over_tensor(Op::min, x); }
Field reduce_max(const Field& x) { return over_tensor(Op::max, x); }

Field field_reduce_sum(const Field& x) { return over_points(Op::add, x); }
Field field_reduce_min(const Field& x) { return over_points(Op::min, x); }
Field field_reduce_max(const Field& x) { return over_points(Op::max, x); }
Field field_reduce_mean(const Field& x) {
  return field_reduce_sum(x) / static_cast<double>(x.type().points());
}

void register_reductions(Registry& registry) {
  registry.begin_family("Reductions");
  registry.add("reduce_sum", reduce_sum, {"x"}, "The sum of the components at each point.");
  registry.add("reduce_min", reduce_min, {"x"},
               "The smallest component at each point; NaN if any is.");
  registry.add("reduce_max", reduce_max, {"x"},
               "The largest component at each point; NaN if any is.");
  registry.add("field_reduce_sum", field_reduce_sum, {"x"},
               "The sum over all points, for each component: a 0-D field.");
  registry.add("field_reduce_mean", field_reduce_mean, {"x"},
               "The mean over all points, for each component.");
  registry.add("field_reduce_min", field_reduce_min, {"x"},
               "The minimum over all points, for each component; NaN if any is.");
  registry.add("field_reduce_max", field_reduce_max, {"x"},
               "The maximum over all points, for each component; NaN if any is.");
}

}  // namespace pinion
