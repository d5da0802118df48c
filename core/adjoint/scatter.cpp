#include "core/adjoint/scatter.hpp"

#include "core/ir/point_list.hpp"

namespace pinion::adjoint {
namespace {

/// Returns what an `Accumulate` makes of some values.
Term accumulated(bool keeps_last, const Shape& grid, const Terms& positions, Term values) {
  const Shape& points = values.shape();
  NodeIds operands;
  for (const Term& position : positions) operands.push_back(position.broadcast(points).id());
  operands.push_back(values.id());
  const ir::Call call{"the gradient of a lookup",
                      ir::Accumulate{keeps_last},
                      {{grid}},
                      {{points, {std::ssize(positions)}}, {points}}};
  return values.with(values.graph().call(std::make_shared<const ir::Call>(call), operands)[0]);
}

}  // namespace

Term scatter_sum(const Shape& grid, const Terms& positions, Term values) {
  const Term sorted = accumulated(false, grid, positions, values);
  const Shape flat{element_count(values.shape())};
  if (!ir::can_list_points(grid, flat[0])) return sorted;
  ir::Graph& graph = values.graph();
  NodeIds listed;
  for (const Term& position : positions)
    listed.push_back(position.broadcast(values.shape()).reshape(flat).id());
  const NodeId added =
      add_points(graph, grid, list_points(graph, grid, listed), values.reshape(flat).id());
  return values.with(
      graph.add({.op = Op::choice,
                 .shape = grid,
                 .operands = {sorted.id(), added},
                 .payload = ir::Choice{ir::Method::point_list, static_cast<double>(flat[0])}}));
}

Term gather_for_scatter(Term result, std::size_t place, Term g) {
  const ir::Call& call = result.graph().call_of(result.id());
  const Shape& grid = call.outputs[0].shape;
  const Shape& points = call.inputs[0].shape;
  Terms positions;
  NodeIds whole;
  for (std::size_t axis = 0; axis < grid.size(); ++axis)
    whole.push_back(positions.emplace_back(result.operand(axis)).as(ir::Type::integer).id());
  Term counts = g.number(1);
  for (std::size_t axis = 0; axis < grid.size(); ++axis) {
    counts = select(g.number(0) <= positions[axis], counts, 0);
    counts = select(positions[axis] < g.number(static_cast<double>(grid[axis])), counts, 0);
  }
  // Where only a cell's last point counts, scattering the points' own positions shows which it is.
  for (const ir::Index& index : ir::identity_indices(points)) {
    if (!std::get<ir::Accumulate>(call.what).keeps_last) break;
    const Term own = coordinate(g, index, points).real();
    const NodeId last = g.graph().lookup(accumulated(true, grid, positions, own).id(), whole);
    counts = select(equals(g.with(last), own), counts, 0);
  }
  // A packed plane has a first axis of components, which all share the positions.
  const Shape& shape = result.operand(place).shape();
  NodeIds reads;
  if (shape != points) reads.push_back(coordinate(g, ir::identity_indices(shape)[0], shape).id());
  for (const Term& position : positions)
    reads.push_back(position.broadcast(shape).as(ir::Type::integer).id());
  return select(is_zero(counts.broadcast(shape)), 0, g.with(g.graph().lookup(g.id(), reads)));
}

}  // namespace pinion::adjoint
