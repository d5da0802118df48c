#include "core/adjoint/lookup_rules.hpp"

#include "core/adjoint/scatter.hpp"
#include "core/adjoint/transpose.hpp"
#include "core/ir/loop.hpp"

namespace pinion::adjoint {
namespace {

Term integer(Term sibling, std::int64_t value) {
  return sibling.with(sibling.graph().constant(static_cast<double>(value), ir::Type::integer));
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

}  // namespace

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
