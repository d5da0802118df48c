#include "core/operators/cell.hpp"

#include <algorithm>

namespace pinion::detail {
namespace {

using ir::Edge;
using ir::NodeId;
using ir::Op;

bool is_fixed(const Point& point) {
  return std::ranges::all_of(point, [](const At& at) { return at.fixed().has_value(); });
}

/// A real field as one scalar array, with a leading axis over its components.
Field stacked(const Field& x) {
  return rearranged(x, {joined({x.type().components()}, x.shape())});
}

Field from_values(const Field& sibling, FieldType type, const std::vector<Field>& values) {
  if (std::ranges::any_of(values, is_complex)) type.element = Element::complex;
  return make_field(sibling, type, [&](std::size_t plane) {
    const Field& value = values[plane % values.size()];
    const Field part = plane < values.size() ? real_part(value) : imaginary_part(value);
    return graph_of(sibling).broadcast(planes_of(part)[0], plane_shape(type));
  });
}

}  // namespace

At At::along(std::size_t axis) {
  At at;
  at.scales_.resize(axis + 1);
  at.scales_[axis] = 1;
  return at;
}

At operator+(At a, At b) {
  if (a.divisor_ == 1) std::swap(a, b);
  if (b.divisor_ != 1 || a.modulus_ != 0 || b.modulus_ != 0)
    throw Error("these positions have no sum");
  a.scales_.resize(std::max(a.scales_.size(), b.scales_.size()));
  for (std::size_t axis = 0; axis < b.scales_.size(); ++axis)
    a.scales_[axis] += a.divisor_ * b.scales_[axis];
  a.offset_ += a.divisor_ * b.offset_;
  return a;
}

At operator*(std::int64_t factor, At a) {
  if (a.divisor_ != 1 || a.modulus_ != 0) throw Error("this position has no multiples");
  for (std::int64_t& scale : a.scales_) scale *= factor;
  a.offset_ *= factor;
  return a;
}

At At::operator/(std::int64_t divisor) const {
  if (const auto value = fixed()) return floor_div(*value, divisor);
  if (modulus_ != 0) throw Error("this position cannot be divided");
  At quotient = *this;
  quotient.divisor_ *= divisor;
  return quotient;
}

At At::operator%(std::int64_t modulus) const {
  if (const auto value = fixed(); value || modulus == 1)
    return floor_mod(value.value_or(0), modulus);
  At rest = *this;
  rest.modulus_ = modulus;
  return rest;
}

std::optional<std::int64_t> At::fixed() const {
  if (std::ranges::count(scales_, 0) < std::ssize(scales_)) return std::nullopt;
  return floor_div(offset_, divisor_);
}

ir::Index At::index(std::size_t rank, std::int64_t extent) const {
  const Edge edge = modulus_ != 0 ? Edge::cyclic : Edge::any;
  ir::Index index{scales_, offset_, extent, edge, edge, divisor_};
  index.scales.resize(rank);
  return index;
}

Point split(const At& position, const Shape& shape) {
  Point digits(shape.size());
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape[axis])
    digits[axis] = position / stride % shape[axis];
  return digits;
}

Field Cell::load(const Field& x, const Point& where, const Pick& pick, const Border& border) const {
  const Shape among = pick.among.empty() ? Shape{x.type().components()} : pick.among;
  const bool is_one_plane =
      x.type().components() == 1 || (!is_packed(x.type()) && is_fixed(pick.at));
  // What is the same for every cell is read once.
  const Shape reader = (is_one_plane || is_fixed(pick.at)) && is_fixed(where) ? Shape{} : shape_;
  ir::Indices indices;
  std::int64_t plane = 0;
  for (std::size_t axis = 0; axis < among.size() && x.type().components() > 1; ++axis) {
    if (is_one_plane) plane = plane * among[axis] + *pick.at[axis].fixed();
    if (!is_one_plane) indices.push_back(pick.at[axis].index(reader.size(), among[axis]));
  }
  for (std::size_t axis = 0; axis < where.size(); ++axis) {
    indices.push_back(where[axis].index(reader.size(), x.shape()[axis]));
    if (where[axis].modulus() != 0) continue;
    const auto [low, high] = border.on_axis(axis, where.size());
    indices.back().low = edge_of(low);
    indices.back().high = edge_of(high);
  }
  const NodeId source = is_one_plane ? planes_of(x)[plane] : planes_of(stacked(x))[0];
  return wrap(circuit_->graph.load(source, indices, reader));
}

Field Cell::read(const Field& field, const Point& point, const Pick& pick,
                 const Border& border) const {
  const Field x = as_field(field, circuit_);
  const Point where = x.shape().empty() ? Point{} : point;
  Field value = on_parts(x, [&](const Field& part) { return load(part, where, pick, border); });
  for (std::size_t axis = 0; axis < where.size(); ++axis) {
    const auto [low, high] = border.on_axis(axis, where.size());
    const ir::Index index = where[axis].index(shape_.size(), x.shape()[axis]);
    for (const auto& [side, end] : {std::pair(Op::before, &low), std::pair(Op::beyond, &high)}) {
      if ((edge_of(*end) != Edge::any && !is_at_face(*end)) || where[axis].modulus() != 0) continue;
      const std::optional<Field> fixed =
          is_at_face(*end) ? std::nullopt : std::optional(value_outside(x, *end));
      const NodeId is_outside = circuit_->graph.position(side, index, shape_);
      const ir::Node& test = circuit_->graph[is_outside];
      if (test.op == Op::constant && test.as<ir::Constant>().value == 0) continue;
      const Field outside =
          fixed ? read(*fixed, {}, pick)
                : past_face(x, where, pick, border, axis, side == Op::before, value);
      if (planes_of(outside) != planes_of(value) || fixed)
        value = pinion::where(wrap(is_outside), outside, value);
    }
  }
  return value;
}

Field Cell::past_face(const Field& x, const Point& where, const Pick& pick, const Border& border,
                      std::size_t axis, bool is_low, const Field& inside) const {
  const std::int64_t length = x.shape()[axis];
  const ir::Interval range = where[axis].index(shape_.size(), length).range(shape_);
  const std::int64_t depth = is_low ? -range.low : range.high + 1 - length;
  if (depth > length) {
    reject(
        "a border at the face reaches only as far as the axis is long, but axis {} of a {} is read "
        "{} cells outside",
        axis, to_string(x.type()), depth);
  }
  Operand distance = 1.0;
  if (depth > 1)
    distance = abs(2 * coordinate(where[axis]) + static_cast<double>(is_low ? 1 : 1 - 2 * length));
  Point along;
  std::vector<Border> others;
  for (std::size_t other = 0; other < where.size(); ++other) {
    if (other == axis) continue;
    const auto [low, high] = border.on_axis(other, where.size());
    along.push_back(where[other]);
    others.push_back(Border::ends(low.kind, high.kind));
  }
  return beyond_face(x, border, axis, is_low, inside, distance, [&](const Field& argument) {
    return on_parts(argument, [&](const Field& part) {
      return load(part, argument.shape().empty() ? Point{} : along, pick, Border::axes(others));
    });
  });
}

Point Cell::point_in(const Field& x) const {
  Point own(point.end() - std::min(std::ssize(point), std::ssize(x.shape())), point.end());
  for (std::size_t axis = 0; axis < own.size(); ++axis) {
    if (x.shape()[axis] == 1) own[axis] = 0;
  }
  return own;
}

NodeId Cell::as_position(const Field& position) const {
  return circuit_->graph.convert(planes_of(position)[0], ir::Type::integer);
}

Field Cell::look_up_in(const Field& whole, const ir::NodeIds& positions) const {
  return wrap(circuit_->graph.lookup(planes_of(whole)[0], positions));
}

Field Cell::look_up(const Field& x, const std::vector<Field>& where) const {
  const bool is_one_plane =
      !is_packed(x.type()) && (component.fixed() || x.type().components() == 1);
  ir::NodeIds positions;
  if (!is_one_plane) positions.push_back(integer_at(component));
  for (const Field& position : where) positions.push_back(as_position(position));
  return on_parts(x, [&](const Field& part) {
    if (!is_one_plane) return look_up_in(stacked(part), positions);
    const std::int64_t plane = x.type().components() == 1 ? 0 : *component.fixed();
    return look_up_in(wrap(planes_of(part)[plane]), positions);
  });
}

Field Cell::look_up_part(const Field& x, const Field& which) const {
  if (!is_packed(x.type())) {
    Field value = part(x, {{0}});
    for (std::int64_t k = 1; k < x.type().components(); ++k)
      value = pinion::where(which >= static_cast<double>(k), part(x, {{k}}), value);
    return value;
  }
  ir::NodeIds all{as_position(which)};
  for (std::size_t axis = 0; axis < x.shape().size(); ++axis)
    all.push_back(integer_at(point[axis]));
  return on_parts(x, [&](const Field& half) { return look_up_in(stacked(half), all); });
}

NodeId Cell::integer_at(const At& position) const {
  ir::Graph& graph = circuit_->graph;
  const auto integer = [&](std::int64_t value) {
    return graph.constant(static_cast<double>(value), ir::Type::integer);
  };
  if (const auto value = position.fixed()) return integer(*value);
  ir::Index index = position.index(shape_.size(), position.modulus());
  // A coordinate lies within its axis, so one that can be negative is counted from its lowest.
  const ir::Interval range = index.range(shape_);
  const std::int64_t lowest = position.modulus() != 0 ? 0 : std::min<std::int64_t>(range.low, 0);
  if (position.modulus() == 0)
    index = (position - lowest).index(shape_.size(), range.high - lowest + 1);
  const NodeId counted = graph.position(Op::coordinate, index, shape_);
  return lowest == 0 ? counted : graph.scalar(Op::add, {counted, integer(lowest)});
}

Field Cell::reaches(const At& position, std::int64_t limit) const {
  if (position.fixed() || position.modulus() != 0)
    return coordinate(position) >= static_cast<double>(limit);
  return wrap(circuit_->graph.position(Op::beyond, position.index(shape_.size(), limit), shape_));
}

Field Cell::among(const At& position, std::int64_t count,
                  const std::function<Field(std::int64_t)>& option) const {
  if (const auto value = position.fixed()) return option(*value);
  Field chosen = option(0);
  for (std::int64_t k = 1; k < count; ++k) chosen = where(reaches(position, k), option(k), chosen);
  return chosen;
}

Field Cell::combine(Op combiner, const Shape& lengths, const Term& term,
                    std::int64_t max_unrolled) const {
  // A packed result has no stencils to gain from it.
  const bool is_packed_result = !component.fixed();
  if (element_count(lengths) <= (is_packed_result ? 8 : max_unrolled)) {
    std::optional<Field> total;
    for (const Shape& index : positions_in(lengths)) {
      const Field value = term(*this, {index.begin(), index.end()});
      total = !total
                  ? value
                  : (combiner == Op::add ? *total + value
                                         : pointwise(name_of(combiner), combiner, {*total, value}));
    }
    return *total;
  }
  Cell inner = *this;
  inner.shape_ = joined(shape_, lengths);
  Point index;
  while (index.size() < lengths.size()) index.push_back(At::along(shape_.size() + index.size()));
  return on_parts(term(inner, index), [&](const Field& part) {
    const NodeId body = circuit_->graph.broadcast(planes_of(part)[0], inner.shape_);
    return wrap(circuit_->graph.add(
        {.op = Op::fold, .shape = shape_, .operands = {body}, .payload = ir::Fold{combiner}}));
  });
}

Field tabulate(const Field& sibling, const Shape& shape, const Shape& tensor,
               const Formula& formula) {
  const FieldType type{shape, tensor};
  check_type(type);
  Cell cell(Access::data(sibling), plane_shape(type));
  while (cell.point.size() < shape.size())
    cell.point.push_back(At::along(cell.point.size() + (is_packed(type) ? 1 : 0)));
  std::vector<Field> values;
  while (values.size() < plane_count(type)) {
    cell.component = is_packed(type) ? At::along(0) : At(std::ssize(values));
    values.push_back(formula(cell));
  }
  return from_values(sibling, type, values);
}

Field tabulate_array(const Field& sibling, const Shape& shape, const Formula& formula) {
  Cell cell(Access::data(sibling), shape);
  while (cell.point.size() < shape.size()) cell.point.push_back(At::along(cell.point.size()));
  return from_values(sibling, {shape}, {formula(cell)});
}

Field gather(const Field& x, const Shape& shape,
             const std::function<At(std::size_t, const Point&)>& source, const Border& border) {
  const Field moved = tabulate(x, shape, x.type().tensor, [&](const Cell& cell) {
    Point where;
    while (where.size() < x.shape().size()) where.push_back(source(where.size(), cell.point));
    return cell.at(x, where, border);
  });
  // Levels that were only moved need no rounding.
  const bool stays_color = x.type().element == Element::color && shape.size() == 2 &&
                           has_plain_ends(border, x.shape().size());
  if (stays_color) return retyped(moved, {shape, {3}, Element::color});
  return has_plain_ends(border, x.shape().size()) ? typed_like(x, moved) : moved;
}

}  // namespace pinion::detail
