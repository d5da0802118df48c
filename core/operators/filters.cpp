// Filters that are not linear.
#include <algorithm>
#include <bit>
#include <limits>
#include <numbers>

#include "core/operators/correlation.hpp"
#include "core/operators/registry.hpp"

namespace pinion {

using namespace detail;

namespace {

/// The offsets of a mask's entries that are not zero, in row-major order.
std::vector<Shape> offsets_of(std::string_view operation, const Field& x, const Field& mask) {
  expect_real(operation, x);
  expect_axes(operation, x);
  const bool fits =
      mask.type() == FieldType{mask.shape()} && mask.shape().size() == x.shape().size();
  const std::optional<Array> entries = fits ? known_values(mask) : std::nullopt;
  expect(entries.has_value(), operation,
         fmt::format("a constant mask of real scalars, with {}",
                     counted(std::ssize(x.shape()), "axis", "axes")),
         mask);
  std::vector<Shape> offsets;
  std::size_t number = 0;
  for (Shape position : positions_in(mask.shape())) {
    for (std::size_t axis = 0; axis < position.size(); ++axis)
      position[axis] -= mask.shape()[axis] / 2;
    if ((*entries)[number++] != 0) offsets.push_back(position);
  }
  return offsets;
}

Field box_for(const Field& x, std::int64_t diameter) {
  return broadcast(as_field(1.0, Access::data(x)), {Shape(x.shape().size(), diameter)});
}

/// `y[p] = x[p + offset]`
Field neighbour(const Field& x, Shape offset, const Border& border) {
  for (std::int64_t& step : offset) step = -step;
  return shift(x, offset, border);
}

Field local_extreme(std::string_view operation, ir::Op combiner, const Field& x,
                    const Field& mask) {
  std::optional<Field> extreme;
  for (const Shape& offset : offsets_of(operation, x, mask)) {
    const Field value = neighbour(x, offset, Border::clamp);
    extreme = extreme ? pointwise(operation, combiner, {*extreme, value}) : value;
  }
  if (!extreme) reject("{}: the mask needs an entry that is not 0", operation);
  return *extreme;
}

Field position_of_largest(std::string_view operation, const Field& x, const Field& mask) {
  expect(x.type().tensor.empty(), operation, "a scalar field", x);
  const std::vector<Shape> offsets = offsets_of(operation, x, mask);
  Field best = broadcast(as_field(std::nan(""), Access::data(x)), x.type());
  Field position = broadcast(as_field(0.0, Access::data(x)), {x.shape(), {std::ssize(x.shape())}});
  for (const Shape& offset : offsets) {
    const Field value = neighbour(x, offset, std::nan(""));
    const Field wins = (value > best) + (best != best) * (value == value);
    std::vector<Operand> steps;
    for (const std::int64_t step : offset)
      steps.emplace_back(as_field(static_cast<double>(step), Access::data(x)));
    best = where(wins, value, best);
    position = where(wins, vector_field(steps), position);
  }
  return position;
}

/// Batcher's merge exchange. The optimizer drops the exchanges that a wanted rank does not need.
void sort(std::vector<Field>& values) {
  const std::size_t count = values.size();
  for (std::size_t run = 1; run < count; run *= 2) {
    for (std::size_t gap = run; gap > 0; gap /= 2) {
      for (std::size_t low = gap % run; low + gap < count; ++low) {
        const bool is_paired =
            (low - gap % run) / gap % 2 == 0 && low / (2 * run) == (low + gap) / (2 * run);
        if (!is_paired) continue;
        const Field smaller = min(values[low], values[low + gap]);
        values[low + gap] = max(values[low], values[low + gap]);
        values[low] = smaller;
      }
    }
  }
}

/// The median is the largest value that at most half of the others are below. Counting them takes
/// more operations than sorting, but they are in a loop, which is quick to compile and needs few
/// registers. A NaN has none below it, and so wins.
Field median_by_ranks(const Field& x, std::int64_t diameter) {
  const Shape box(x.shape().size(), diameter);
  const std::int64_t taps = element_count(box);
  const Shape all{x.type().components() * taps};
  const Field padded =
      pointwise("median_filter", ir::Op::store,
                {pad(x, {{diameter / 2, diameter - 1 - diameter / 2}}, Border::clamp)});
  const auto read = [&](const Cell& cell, const At& component, Point offset) {
    for (std::size_t axis = 0; axis < offset.size(); ++axis)
      offset[axis] = offset[axis] + cell.point[axis];
    return cell.read(padded, offset, {{component / taps}});
  };
  const std::vector<Shape> places = positions_in(box);
  const Field values = tabulate(x, x.shape(), all, [&](const Cell& cell) {
    return cell.among(cell.component % taps, taps, [&](std::int64_t k) {
      return read(cell, cell.component, {places[k].begin(), places[k].end()});
    });
  });
  const Field ranks = tabulate(x, x.shape(), all, [&](const Cell& cell) {
    return cell.sum(
        box,
        [&](const Cell& inner, const Point& offset) {
          return read(inner, cell.component, offset) < inner.own(values);
        },
        1);
  });
  const std::int64_t half = taps / 2;
  const Field candidates =
      where(ranks <= static_cast<double>(half), values, -std::numeric_limits<double>::infinity());
  return colored_like(x, tabulate(x, x.shape(), x.type().tensor, [&](const Cell& cell) {
                        return cell.combine(
                            ir::Op::max, {taps}, [&](const Cell& inner, const Point& k) {
                              return inner.part(candidates, {{taps * cell.component + k[0]}});
                            });
                      }));
}

void expect_image(std::string_view operation, const Field& x) {
  expect(x.shape().size() == 2 && !is_complex(x), operation, "a real field with 2 axes", x);
}

Field filter_rows(std::string_view operation, const Field& x, const Field& t,
                  const Operand& radius) {
  expect_image(operation, t);
  const Field reach = as_field(radius, Access::data(x));
  expect(reach.type() == FieldType{}, operation, "a real 0-D scalar as the radius", reach);
  expect(t.shape() == x.shape() && broadcasts_to(t.type(), x.type()), operation,
         fmt::format("a transform on {}, scalar or like the image", to_string(x.shape())), t);
  const auto total = [&](const Field& values, const Shape& tensor) {
    return tabulate(x, x.shape(), tensor, [&](const Cell& cell) {
      return cell.sum(
          {x.shape()[1]},
          [&](const Cell& inner, const Point& j) {
            const Point other{cell.point[0], j[0]};
            return where(abs(inner.at(t, other) - inner.own(t)) <= reach, inner.at(values, other),
                         0.0);
          },
          1);
    });
  };
  return colored_like(
      x, total(x, x.type().tensor) / total(as_field(1.0, Access::data(x)), t.type().tensor));
}

}  // namespace

Field median_filter(const Field& x, std::int64_t diameter) {
  constexpr double max_taps = 729;
  if (diameter < 1 || std::pow(diameter, x.shape().size()) > max_taps)
    reject("median_filter: needs a diameter of 1 or more, and at most {} points in all, but got {}",
           max_taps, diameter);
  constexpr std::size_t max_sorted = 49;
  const std::vector<Shape> offsets = offsets_of("median_filter", x, box_for(x, diameter));
  if (offsets.size() > max_sorted) return median_by_ranks(x, diameter);
  std::vector<Field> values;
  for (const Shape& offset : offsets) values.push_back(neighbour(x, offset, Border::clamp));
  sort(values);
  return values[values.size() / 2];
}

Field local_max(const Field& x, const Field& mask) {
  return local_extreme("local_max", ir::Op::max, x, mask);
}
Field local_min(const Field& x, const Field& mask) {
  return local_extreme("local_min", ir::Op::min, x, mask);
}
Field local_max_position(const Field& x, const Field& mask) {
  return position_of_largest("local_max_position", x, mask);
}
Field local_min_position(const Field& x, const Field& mask) {
  return position_of_largest("local_min_position", -x, mask);
}

Field non_maximum_suppression(const Field& x) {
  return where(x >= local_extreme("non_maximum_suppression", ir::Op::fmax, x, box_for(x, 3)), x,
               0.0);
}

Field oriented_non_maximum_suppression(const Field& x, const Field& orientation) {
  constexpr std::string_view operation = "oriented_non_maximum_suppression";
  expect_image(operation, x);
  expect(broadcasts_to(orientation.type(), {x.shape()}), operation,
         fmt::format("real scalars on {} as the orientation", to_string(x.shape())), orientation);
  const Field step = 1.3 * vector_field({sin(orientation), cos(orientation)});
  return where((x > warp(x, step)) * (x > warp(x, -step)), x, 0.0);
}

Field bilateral_filter(const Field& x, const Field& filter, const Operand& sigma) {
  constexpr std::string_view operation = "bilateral_filter";
  const Field width = as_field(sigma, Access::data(x));
  expect_real(operation, x);
  expect(filter.type() == FieldType{filter.shape()}, operation, "a filter of real scalars", filter);
  expect(width.type() == FieldType{}, operation, "a real 0-D scalar as sigma", width);
  const Correlation geometry(operation, x, filter, Border::clamp, false);
  const Field peak = 1 / (width * std::sqrt(2 * std::numbers::pi));
  const Field sharpness = 1 / width;
  return colored_like(x, tabulate(x, x.shape(), x.type().tensor, [&](const Cell& cell) {
                        const auto total = [&](bool of_values) {
                          return cell.sum(geometry.taps, [&](const Cell& inner, const Point& tap) {
                            const Field value =
                                inner.at(x, geometry.in_image(cell.point, tap), Border::clamp);
                            const Field likeness = exp(-sq(sharpness * (value - inner.own(x))));
                            const Field weight = weighted(inner.at(filter, tap), peak * likeness);
                            return of_values ? weighted(weight, value) : weight;
                          });
                        };
                        const Field sum = total(true);
                        return sum / max(total(false), 1e-10);
                      }));
}

Field domain_transform_rows(const Field& x, const Operand& spatial_sigma,
                            const Operand& range_sigma) {
  expect_image("domain_transform_rows", x);
  Field variability = abs(x - shift(x, {0, 1}, Border::clamp));
  if (x.type().element == Element::color) variability = reduce_sum(variability);
  Field total = 1 + as_field(spatial_sigma, Access::data(x)) / range_sigma * variability;
  // A running sum, by doubling the reach.
  for (std::int64_t reach = 1; reach < x.shape()[1]; reach *= 2)
    total = total + shift(total, {0, reach});
  return total;
}

Field domain_filter_rows(const Field& x, const Field& transform, const Operand& radius) {
  expect_image("domain_filter_rows", x);
  return filter_rows("domain_filter_rows", x, transform, radius);
}

Field domain_filter_columns(const Field& x, const Field& transform, const Operand& radius) {
  expect_image("domain_filter_columns", x);
  return transpose(filter_rows("domain_filter_columns", transpose(x), transform, radius));
}

void register_filters(Registry& registry) {
  registry.begin_family("Nonlinear filters");
  registry.add("median_filter", median_filter, {"x", {"diameter", 3.0}},
               "`ndimage.median_filter`, clamped.");
  registry.add(
      "local_max", local_max, {"x", "mask"},
      "The largest of the neighbours at which a constant, centred mask is not 0, clamped.");
  registry.add("local_min", local_min, {"x", "mask"}, "The smallest of them.");
  registry.add("local_max_position", local_max_position, {"x", "mask"},
               "The offset to that largest neighbour, as a vector. Points outside and NaN are "
               "skipped, the first in the mask wins a tie, and without any it is 0.");
  registry.add("local_min_position", local_min_position, {"x", "mask"},
               "The same for the smallest.");
  registry.add(
      "non_maximum_suppression", non_maximum_suppression, {"x"},
      "`x` where no adjacent point, diagonals included, is larger; else 0. A NaN is not larger.");
  registry.add("oriented_non_maximum_suppression", oriented_non_maximum_suppression,
               {"x", "orientation"},
               "`x` where it is above both of its interpolated values at `±1.3·(sin θ, cos θ)`, "
               "clamped; else 0.");
  registry.add("bilateral_filter", bilateral_filter, {"x", "filter", "sigma"},
               "`Σ w·x[q] / max(Σ w, 1e-10)` with `w = filter[q - p]·exp(-(x[q] - x[p])² / σ²) / "
               "(σ·sqrt(2π))`, clamped, for each component.");
  registry.add("domain_transform_rows", domain_transform_rows,
               {"x", "spatial_sigma", "range_sigma"},
               "The running sum along each row of `1 + (σs / σr)·abs(x[c] - x[c - 1])`. A colour "
               "field adds its three differences.");
  registry.add("domain_filter_rows", domain_filter_rows, {"x", "transform", "radius"},
               "The mean over those points of the row whose `transform` is within `radius` of this "
               "point's. It looks at the whole row.");
  registry.add("domain_filter_columns", domain_filter_columns, {"x", "transform", "radius"},
               "The same down columns. `transform` has the transposed shape.");
}

}  // namespace pinion
