// Running sums, differences and integrals along an axis.
#include <pinion/control.hpp>

#include "core/numpy/table.hpp"
#include "core/operators/cell.hpp"

namespace pinion::np {
namespace {

using namespace detail;
using Combiner = Field (*)(const Operand&, const Operand&);

Field in_one_sweep(const Field& x, std::size_t axis, Combiner combine) {
  const auto next_row = [&](const Field& j, const Fields& carried) {
    const Field row =
        combine(np::get(carried[0], at_axis(axis, j)), np::get(carried[0], at_axis(axis, j + 1)));
    return Fields{np::assign(carried[0], at_axis(axis, j + 1), row)};
  };
  return pinion::repeat(x.shape()[axis] - 1, {x}, next_row)[0];
}

/// A long axis with few lanes is cut into runs, which then are further lanes.
Field scanned(const Field& x, std::size_t axis, Combiner combine, double identity) {
  constexpr std::int64_t run = 256;
  constexpr std::int64_t enough_lanes = 2048;
  const Shape& shape = x.shape();
  const std::int64_t length = shape[axis];
  if (length <= 4 * run || x.type().points() / length >= enough_lanes)
    return in_one_sweep(x, axis, combine);
  const std::int64_t before =
      element_count({shape.begin(), shape.begin() + static_cast<std::ptrdiff_t>(axis)});
  const std::int64_t after = x.type().points() / length / before;
  // A last axis of length 1 would have no vectors.
  const auto with_rest = [&](const Shape& head) {
    return after > 1 ? joined(head, {after}) : head;
  };
  const Field line = np::reshape(x, with_rest({before, length}));
  const Field runs = gather(
      line, with_rest({before, ceil_div(length, run), run}),
      [&](std::size_t k, const Point& p) { return k == 1 ? run * p[1] + p[2] : p[k == 0 ? 0 : 3]; },
      Border::clamp);
  const Field within = in_one_sweep(runs, 2, combine);
  const Field totals = scanned(np::get(within, at_axis(2, run - 1)), 1, combine, identity);
  return np::reshape(tabulate(x, line.shape(), x.type().tensor,
                              [&](const Cell& cell) {
                                Point own = cell.point;
                                own[1] = cell.point[1] / run;
                                Point earlier = own;
                                earlier[1] = own[1] - 1;
                                own.insert(own.begin() + 2, cell.point[1] % run);
                                return combine(cell.at(totals, earlier, identity),
                                               cell.at(within, own));
                              }),
                     shape);
}

Field accumulated(std::string_view function, const Field& x, Axis axis, Combiner combine,
                  double identity) {
  const Field terms = with_dtype(axis ? x : flattened(x), promoted(dtype_of(x), {Dtype::integer}));
  return typed_like(terms, scanned(terms, axis_among(function, axis.value_or(0), rank_of(terms)),
                                   combine, identity));
}

/// Returns the derivative of a parabola through three points, at a position `t` from the middle
/// one.
Field parabola_slope(const std::array<Field, 3>& y, const Field& left, const Field& right,
                     const Field& t) {
  const Field lower = (y[1] - y[0]) / left;
  const Field upper = (y[2] - y[1]) / right;
  return (lower * (right - 2 * t) + upper * (left + 2 * t)) / (left + right);
}

Value gradient_from(const Registry::Call& call) {
  const auto [x, spacings, axes, order] =
      Registry::unpack<Field, std::vector<Field>, Axes, int>(call);
  const AxisList along = axes_among("np.gradient", axes, rank_of(x));
  const bool is_shared = spacings.size() == 1 && spacings[0].shape().empty();
  if (along.empty() || (!spacings.empty() && !is_shared && spacings.size() != along.size()))
    reject("np.gradient: got {} for {}", counted(std::ssize(spacings), "spacing"),
           counted(std::ssize(along), "axis", "axes"));
  Value::List slopes;
  for (const std::size_t axis : along) {
    const Operand spacing =
        spacings.empty() ? Operand(1.0) : spacings[is_shared ? 0 : slopes.size()];
    slopes.emplace_back(gradient(x, static_cast<std::int64_t>(axis), spacing, order));
  }
  return slopes.size() == 1 ? slopes[0] : Value(slopes, ContainerKind::tuple);
}

}  // namespace

Field cumsum(const Field& x, Axis axis) {
  return accumulated("np.cumsum", x, axis, pinion::add, 0);
}
Field cumprod(const Field& x, Axis axis) {
  return accumulated("np.cumprod", x, axis, pinion::multiply, 1);
}

Field diff(const Field& x, std::int64_t n, std::int64_t axis, const std::optional<Operand>& prepend,
           const std::optional<Operand>& append) {
  const std::size_t along = axis_among("np.diff", axis, rank_of(x));
  if (n == 0) return x;
  Shape edge = x.shape();
  edge[along] = 1;
  std::vector<Field> parts;
  for (const std::optional<Operand>& part : {prepend, std::optional<Operand>(x), append}) {
    if (part)
      parts.push_back(beside(x, *part).shape().empty() ? broadcast_to(beside(x, *part), edge)
                                                       : beside(x, *part));
  }
  Field result = concatenate(parts, axis);
  if (n < 0 || n >= result.shape()[along])
    reject("np.diff: the order must be from 0 to {} on axis {} of a {}, but is {}",
           result.shape()[along] - 1, along, to_string(result.type()), n);
  for (; n > 0; --n)
    result = (dtype_of(result) == booleans ? pinion::not_equal : pinion::subtract)(
        part_along(result, along, 1, {}), part_along(result, along, {}, -1));
  return result;
}

Field gradient(const Field& x, std::int64_t axis, const Operand& spacing, int edge_order) {
  const std::size_t along = axis_among("np.gradient", axis, rank_of(x));
  const std::int64_t length = x.shape()[along];
  if (edge_order < 1 || edge_order > 2)
    reject("np.gradient: the edge_order is 1 or 2, but got {}", edge_order);
  if (length <= edge_order)
    reject("np.gradient: axis {} of a {} is too short; it needs {} points", along,
           to_string(x.type()), edge_order + 1);
  const Field given = beside(x, spacing);
  const bool is_even = given.shape().empty();
  if (!is_even && given.shape() != Shape{length})
    reject("np.gradient: the spacing on axis {} is a number or {} coordinates, but got a {}", along,
           length, to_string(given.type()));
  const auto at = [&](const Field& y, std::int64_t offset) {
    Shape offsets(rank_of(x));
    offsets[along] = -offset;
    return offset == 0 ? y : shift(y, offsets, Border::clamp);
  };
  const auto gap = [&](std::int64_t offset) {
    return is_even ? given
                   : at(laid_along(given, along, rank_of(x)), offset + 1) -
                         at(laid_along(given, along, rank_of(x)), offset);
  };
  const auto slope = [&](std::int64_t middle) {
    if (middle == 0 && is_even) return (at(x, 1) - at(x, -1)) / (2 * given);
    if (middle != 0 && edge_order == 1)
      return (at(x, std::max<std::int64_t>(middle, 0)) - at(x, std::min<std::int64_t>(middle, 0))) /
             gap(std::min<std::int64_t>(middle, 0));
    const Field position = middle == 0 ? beside(x, 0.0) : (middle > 0 ? -gap(0) : gap(-1));
    return parabola_slope({at(x, middle - 1), at(x, middle), at(x, middle + 1)}, gap(middle - 1),
                          gap(middle), position);
  };
  const std::array slopes{slope(1), slope(0), slope(-1)};
  return tabulate(x, x.shape(), slopes[0].type().tensor, [&](const Cell& cell) {
    const Field inner = pinion::where(cell.reaches(cell.point[along], length - 1),
                                      cell.own(slopes[2]), cell.own(slopes[1]));
    return pinion::where(cell.reaches(cell.point[along], 1), inner, cell.own(slopes[0]));
  });
}

Field trapezoid(const Field& y, const std::optional<Operand>& x, const Operand& dx,
                std::int64_t axis) {
  const std::size_t along = axis_among("np.trapezoid", axis, rank_of(y));
  if (y.shape()[along] == 1)
    return zeros_like(np::get(y, at_axis(along, 0)), is_complex(y) ? Type::complex : Type::real);
  Field widths = beside(y, x.value_or(dx));
  if (x)
    widths =
        rank_of(widths) == 1 ? laid_along(diff(widths), along, rank_of(y)) : diff(widths, 1, axis);
  return np::sum(widths * (part_along(y, along, 1, {}) + part_along(y, along, {}, -1)) / 2,
                 Shape{axis});
}

void register_scans(Registry& registry) {
  const Value none;
  registry.add("np.cumsum", cumsum, {"a", {"axis", none}}, "The running sum.");
  registry.add("np.cumprod", cumprod, {"a", {"axis", none}}, "The running product.");
  registry.add("np.diff", diff,
               {"a", {"n", 1.0}, {"axis", -1.0}, {"prepend", none}, {"append", none}},
               "The differences of neighbours.");
  registry.add("np.gradient",
               {"f", Parameter::rest("varargs"), {"axis", none}, {"edge_order", 1.0}},
               "Central differences, and one-sided ones at the ends. A spacing is a number or the "
               "coordinates.",
               gradient_from);
  registry.add("np.trapezoid", trapezoid, {"y", {"x", none}, {"dx", 1.0}, {"axis", -1.0}},
               "The integral by the trapezoidal rule.");
}

}  // namespace pinion::np
