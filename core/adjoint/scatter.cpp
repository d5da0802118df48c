#include "core/adjoint/scatter.hpp"

#include "core/adjoint/transpose.hpp"
#include "core/ir/loop.hpp"
#include "core/ir/point_list.hpp"

namespace pinion::adjoint {
namespace {

Term integer(Term sibling, std::int64_t value) {
  return sibling.with(sibling.graph().constant(static_cast<double>(value), ir::Type::integer));
}

Term coordinate(Term sibling, const ir::Index& index, const Shape& shape) {
  return sibling.with(sibling.graph().position(Op::coordinate, index, shape));
}

Term clamped(Term position, std::int64_t extent) {
  return compute(Op::min, compute(Op::max, position, integer(position, 0)),
                 integer(position, extent - 1));
}

/// Returns a position as a node without axes, if it is the same in all cells.
std::optional<Term> as_uniform(Term position) {
  const ir::Node& node = position.node();
  if (node.is_uniform()) return position;
  const bool passes_on = node.op == Op::convert || (node.op == Op::load && !node.gathers());
  const std::optional<Term> inner = passes_on ? as_uniform(position.operand(0)) : std::nullopt;
  return inner ? std::optional(inner->as(node.type)) : std::nullopt;
}

std::optional<ir::Index> as_index(Term position, std::int64_t extent) {
  const auto* plain = std::get_if<ir::Position>(&position.node().payload);
  if (plain != nullptr && plain->index.extent == extent) {
    ir::Index index = plain->index;
    for (ir::Edge* edge : {&index.low, &index.high})
      *edge = *edge == ir::Edge::any ? ir::Edge::clamp : *edge;
    return index;
  }
  const std::optional<ir::Affine> form = as_affine(position.graph(), position.id());
  if (!form || form->step != 0) return std::nullopt;
  return ir::Index{form->scales, form->offset, extent, ir::Edge::clamp, ir::Edge::clamp};
}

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

Term lookup_cotangent(Term lookup, Term g, bool is_fold_term) {
  const Shape& source = lookup.operand(0).shape();
  ir::Place place{{Shape(source.size()), Shape(source.size(), 1)}};
  NodeIds operands{g.number(0, source).id(), 0};
  Shape patch = source;
  ir::Indices indices;
  for (std::size_t axis = 0; axis < source.size(); ++axis) {
    const Term position = lookup.operand(axis + 1);
    if (const std::optional<Term> uniform = as_uniform(position)) {
      indices.push_back(ir::Index::fixed(0, g.shape().size(), patch[axis] = 1));
      place.axes.push_back(static_cast<std::int64_t>(axis));
      operands.push_back(clamped(*uniform, source[axis]).id());
    } else if (const std::optional<ir::Index> index = as_index(position, source[axis])) {
      indices.push_back(*index);
    }
  }
  if (indices.size() < source.size()) {
    Terms positions;
    for (std::size_t axis = 0; axis < source.size(); ++axis)
      positions.push_back(clamped(lookup.operand(axis + 1), source[axis]).real());
    return scatter_sum(source, positions, g);
  }
  const Term values = transpose_load(indices, patch, g, is_fold_term);
  if (place.axes.empty()) return values;
  operands[1] = values.id();
  return g.with(g.graph().add({Op::place, ir::field_element, source, operands, place}));
}

Term place_cotangent(Term place, bool of_patch, Term g) {
  const Shape& counts = place.operand(1).shape();
  if (!of_patch) {
    ir::Node cleared = place.node();
    cleared.operands[0] = g.id();
    cleared.operands[1] = g.number(0, counts).id();
    return g.with(g.graph().add(std::move(cleared)));
  }
  const auto& [where, axes] = place.node().as<ir::Place>();
  NodeIds positions;
  for (std::size_t axis = 0; axis < counts.size(); ++axis) {
    ir::Index index = ir::Index::fixed(where.origin[axis], counts.size(), g.shape()[axis]);
    index.scales[axis] = where.steps[axis];
    positions.push_back(coordinate(g, index, counts).id());
  }
  for (std::size_t k = 0; k < axes.size(); ++k) positions[axes[k]] = place.operand(2 + k).id();
  Term cells = g.with(g.graph().lookup(g.id(), positions));
  for (const std::int64_t axis : axes) {
    const Term position = g.with(positions[axis]);
    cells = select(equals(clamped(position, g.shape()[axis]), position), cells, 0);
  }
  return cells.broadcast(counts);
}

}  // namespace pinion::adjoint
