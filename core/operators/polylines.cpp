// Interpolation between knots that are unevenly spaced.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/circuit/surrogate.hpp"
#include "core/operators/cell.hpp"
#include "core/operators/registry.hpp"

namespace pinion {

using namespace detail;

namespace {

/// Sorting while the circuit runs compares each knot with every other, so it is kept to short
/// lists.
constexpr std::int64_t max_knots_sorted = 256;

struct Knots {
  Field xs;
  Field ys;

  /// Returns the knots whose numbers are in `order`.
  Knots picked(const Field& order) const {
    const auto pick = [&](const Field& from) {
      return tabulate(from, from.shape(), from.type().tensor,
                      [&](const Cell& cell) { return cell.look_up(from, {cell.own(order)}); });
    };
    return {pick(xs), pick(ys)};
  }
};

// Equal knots make a jump, whose sides must not change places. So both kinds of sorting are stable,
// and start by reversing a list that falls.

Knots sorted_now(const Knots& knots, const std::vector<double>& xs) {
  if (std::ranges::any_of(xs, [](double x) { return std::isnan(x); }))
    reject("interp: xs has a NaN, which has no place in their order");
  if (std::ranges::is_sorted(xs)) return knots;
  ir::Numbers order(xs.size());
  std::iota(order.begin(), order.end(), 0.0);
  if (xs.front() > xs.back()) std::ranges::reverse(order);
  std::ranges::stable_sort(order, {}, [&](double k) { return xs[static_cast<std::size_t>(k)]; });
  const ir::NodeId table =
      graph_of(knots.xs).table(std::move(order), ir::field_element, knots.xs.shape());
  return knots.picked(field_of(Access::data(knots.xs), table));
}

Knots sorted_while_running(const Knots& given) {
  const Shape& shape = given.xs.shape();
  const Field falls = subscript(given.xs, {0}) > subscript(given.xs, {-1});
  Knots knots{where(falls, flip(given.xs), given.xs), where(falls, flip(given.ys), given.ys)};
  if (shape[0] > max_knots_sorted) return knots;
  const Field& xs = knots.xs;
  const Field ranks = tabulate(xs, shape, {}, [&](const Cell& cell) {
    return cell.sum(
        shape,
        [&](const Cell& inner, const Point& other) {
          const Field is_earlier = inner.coordinate(other[0]) < inner.coordinate(cell.point[0]);
          return where(inner.at(xs, other) == inner.own(xs), is_earlier,
                       inner.at(xs, other) < inner.own(xs));
        },
        1);
  });
  return knots.picked(tabulate(xs, shape, {}, [&](const Cell& cell) {
    return cell.sum(
        shape,
        [&](const Cell& inner, const Point& other) {
          return where(inner.at(ranks, other) == inner.coordinate(cell.point[0]),
                       inner.coordinate(other[0]), 0.0);
        },
        1);
  }));
}

/// The polyline at `at`, by a formula that has the slope of segment k at both of its knots too.
Field along_segment(const Cell& cell, const Field& at, const Field& k, const Knots& knots) {
  const Field x = cell.look_up(knots.xs, {k});
  const Field next_x = cell.look_up(knots.xs, {k + 1});
  const Field y = cell.look_up(knots.ys, {k});
  const Field next_y = cell.look_up(knots.ys, {k + 1});
  return where(
      at < x, y,
      where((at > next_x) + (next_x == x), next_y, y + (at - x) / (next_x - x) * (next_y - y)));
}

Field along_polyline(const Field& t, const Knots& knots) {
  const Field& xs = knots.xs;
  const Field& ys = knots.ys;
  const auto count = static_cast<std::uint64_t>(xs.shape()[0]);
  // A binary search for the last knot that is not past t.
  const Field knot = tabulate(t, t.shape(), {}, [&](const Cell& cell) {
    Field found = cell.constant(0);
    for (std::uint64_t stride = std::bit_floor(count - 1); stride > 0; stride /= 2) {
      const Field further =
          min(found + static_cast<double>(stride), static_cast<double>(count - 1));
      found = where(cell.look_up(xs, {further}) <= cell.own(t), further, found);
    }
    return found;
  });
  return tabulate(t, t.shape(), ys.type().tensor, [&](const Cell& cell) {
    const Field k = cell.own(knot);
    const Field at = cell.own(t);
    const Field x = cell.look_up(xs, {k});
    const Field next_x = cell.look_up(xs, {k + 1});
    // Halves have differences that cannot overflow.
    const Field share = (at / 2 - x / 2) / (next_x / 2 - x / 2);
    const Field rest = (next_x / 2 - at / 2) / (next_x / 2 - x / 2);
    const auto between = [&](const Field& y, const Field& next_y) {
      const Field sum = rest * y + share * next_y;
      const Field step = next_y - y;
      // Starting from the nearer knot keeps the digits of a value that is small beside the other.
      const Field from_nearer = where(share <= rest, y + share * step, next_y - rest * step);
      return where((at <= x) + (next_x == x) * (at == at), y,
                   where(abs(step) < INFINITY, from_nearer, sum));
    };
    const Field y = cell.look_up(ys, {k});
    const Field next_y = cell.look_up(ys, {k + 1});
    const Field real = between(real_part(y), real_part(next_y));
    const Field value =
        is_complex(ys) ? complex(real, between(imaginary_part(y), imaginary_part(next_y))) : real;
    return count == 1
               ? value
               : differentiated_as(
                     value, along_segment(cell, at, min(k, static_cast<double>(count - 2)), knots));
  });
}

}  // namespace

Field interp(const Field& t, const Field& xs, const Field& ys) {
  expect(t.type().tensor.empty() && !is_complex(t), "interp", "real scalars as t", t);
  expect(xs.shape().size() == 1 && xs.type().tensor.empty() && !is_complex(xs), "interp",
         "real scalars on 1 axis as xs", xs);
  expect(ys.shape() == xs.shape(), "interp", fmt::format("as many ys as the {} xs", xs.shape()[0]),
         ys);
  if (const std::optional<Array> known = known_values(xs))
    return along_polyline(t, sorted_now({xs, ys}, known->to_vector()));
  const Knots knots = sorted_while_running({xs, ys});
  const Field are_in_order =
      field_reduce_min((knots.xs <= shift(knots.xs, {-1}, Border::clamp)) * (xs == xs));
  return where(are_in_order, along_polyline(t, knots), NAN);
}

void register_polylines(Registry& registry) {
  registry.add("interp", interp, {"t", "xs", "ys"},
               "`np.interp`: the polyline through `xs` and their `ys`, at each `t`. It is constant "
               "beyond its ends. The `xs` may be in any order. But if they are not constant and "
               "there are over 256, they must rise or fall, or else the result is NaN.");
}

}  // namespace pinion
