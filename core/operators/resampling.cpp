#include <algorithm>
#include <cmath>

#include "core/circuit/surrogate.hpp"
#include "core/ir/point_list.hpp"
#include "core/operators/cell.hpp"
#include "core/operators/registry.hpp"

namespace pinion {

using namespace detail;

namespace {

void expect_phase(std::string_view operation, const Field& x, std::int64_t factor,
                  std::int64_t phase, std::int64_t last_phase) {
  expect_axes(operation, x);
  if (factor < 2 || factor > 1 << 24)
    reject("{}: the factor must be from 2 to 2**24, but is {}", operation, factor);
  if (phase < 0 || phase > last_phase) {
    reject("{}: a {} with the factor {} needs a phase of 0 to {}, but got {}", operation,
           to_string(x.type()), factor, last_phase, phase);
  }
}

Shape scaled(Shape shape, std::int64_t factor) {
  for (std::int64_t& length : shape) length *= factor;
  return shape;
}

void expect_positions(std::string_view operation, const Field& positions, std::size_t axes) {
  const FieldType& type = positions.type();
  expect(type.tensor.size() <= 1 && type.components() == static_cast<std::int64_t>(axes) &&
             !is_complex(positions),
         operation, fmt::format("real vectors of {}, with an entry for each axis", axes),
         positions);
}

/// Brings a whole position inside an axis, as far as the rule for one end does. A lookup clamps.
Field resolved(const Field& i, const Border::End& end, std::int64_t extent) {
  const ir::Edge edge = edge_of(end);
  if (edge == ir::Edge::any || edge == ir::Edge::clamp || extent == 1) return i;
  const std::int64_t repeated = edge == ir::Edge::reflect ? 1 : 0;
  const auto period =
      static_cast<double>(edge == ir::Edge::cyclic ? extent : 2 * (extent - 1 + repeated));
  const Field phase = i - period * floor(i / period);
  return edge == ir::Edge::cyclic ? phase
                                  : fmin(phase, period - static_cast<double>(repeated) - phase);
}

/// `x` at whole positions, which may lie outside it.
Field tap(const Cell& cell, const Field& x, const std::vector<Field>& position,
          const Border& border) {
  const std::size_t rank = position.size();
  std::vector<Field> inside;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const auto [low, high] = border.on_axis(axis, rank);
    const Field& i = position[axis];
    inside.push_back(
        where(i < 0, resolved(i, low, x.shape()[axis]), resolved(i, high, x.shape()[axis])));
  }
  Field value = cell.look_up(x, inside);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const auto [low, high] = border.on_axis(axis, rank);
    const auto length = static_cast<double>(x.shape()[axis]);
    std::vector<Field> along = inside;
    along.erase(along.begin() + static_cast<std::ptrdiff_t>(axis));
    const auto along_face = [&](const Field& argument) {
      return argument.shape().empty() ? cell.own(argument) : cell.look_up(argument, along);
    };
    const Field& i = position[axis];
    if (is_at_face(low))
      value = where(i < 0, beyond_face(x, border, axis, true, value, inside[axis] - i, along_face),
                    value);
    if (is_at_face(high))
      value =
          where(i >= length,
                beyond_face(x, border, axis, false, value, i - inside[axis], along_face), value);
    if (edge_of(low) == ir::Edge::any)
      value = where(position[axis] < 0, cell.own(value_outside(x, low)), value);
    if (edge_of(high) == ir::Edge::any)
      value = where(i >= length, cell.own(value_outside(x, high)), value);
  }
  return value;
}

/// Brings a whole offset within two periods of a border that repeats, where sums with it are exact.
/// From each of `points` origins, an offset that led outside the axis still does.
Field within_reach(const Field& offset, std::int64_t extent, std::int64_t points,
                   const Border::End& end) {
  const std::int64_t cells =
      end.kind == Border::mirror ? std::max<std::int64_t>(extent - 1, 1) : extent;
  const auto period = static_cast<double>(round_up(extent + points, 2 * cells));
  const Field rest = modulo(offset, period);
  return where(rest == offset, offset, rest + where(offset < 0, -period, period));
}

enum class Origin : std::uint8_t { zero, own_point };

/// Linear interpolation at `offsets` from an origin. The two are added only as whole numbers, so
/// the weights are as exact far out in a field as near its corner.
Field interpolate(std::string_view operation, const Field& x, const Field& offsets, Origin origin,
                  const Shape& shape, const Border& border) {
  expect_axes(operation, x);
  expect_same_size(operation, x, border);
  const std::size_t rank = x.shape().size();
  expect_positions(operation, offsets, rank);
  if (origin == Origin::own_point) expect_each_axis(operation, x, "length", shape);
  return tabulate(x, shape, x.type().tensor, [&](const Cell& cell) {
    const std::function<Field(std::vector<Field>)> blend = [&](std::vector<Field> position) {
      const std::size_t axis = position.size();
      if (axis == rank) return tap(cell, x, position, border);
      const Field offset = cell.part(offsets, {{static_cast<std::int64_t>(axis)}});
      const Field fraction = offset - floor(offset);
      const auto [low, high] = border.on_axis(axis, rank);
      const bool repeats = std::max(low.kind, high.kind) >= Border::cyclic;
      const std::int64_t origins = origin == Origin::zero ? 1 : shape[axis];
      const auto reduced = [&](const Border::End& end) {
        return within_reach(floor(offset), x.shape()[axis], origins, end);
      };
      Field whole = repeats ? reduced(high) : floor(offset);
      if ((low.kind == Border::mirror) != (high.kind == Border::mirror))
        whole = where(offset < 0, reduced(low), whole);
      position.push_back(origin == Origin::zero ? whole
                                                : whole + cell.coordinate(cell.point[axis]));
      const Field below = blend(position);
      position.back() = position.back() + 1;
      const Field above = blend(position);
      const auto mixed = [&](const Field& share) { return (1 - share) * below + share * above; };
      // A neighbour without weight must not spread a NaN. Infinity is a place only past a fixed
      // end.
      return differentiated_as(
          where(repeats ? fraction == 0 : offset == floor(offset), below, mixed(fraction)),
          mixed(where(abs(offset) == INFINITY, 0.0, fraction)));
    };
    return blend({});
  });
}

/// Adds `parts[k]` at `cells + corners[k]`. The points are sorted once, by their cells, which count
/// from the one before the grid.
Field scatter_by_sorting(const std::vector<Field>& parts, const Field& cells,
                         const std::vector<Shape>& corners, const Shape& shape) {
  FieldType of_sums{shape, parts[0].type().tensor,
                    is_complex(parts[0]) ? Element::complex : Element::real};
  for (std::int64_t& length : of_sums.shape) ++length;
  std::vector inputs{cells + 1};
  inputs.insert(inputs.end(), parts.begin(), parts.end());
  const std::vector<Field> sums =
      call({"scatter", ir::Accumulate{}, {corners.size(), of_sums}}, inputs);
  std::optional<Field> total;
  for (std::size_t k = 0; k < corners.size(); ++k) {
    const Field part = gather(sums[k], shape, [&](std::size_t axis, const Point& p) {
      return p[axis] + (1 - corners[k][axis]);
    });
    total = total ? *total + part : part;
  }
  return *total;
}

/// Does the same through a point list, which a kernel over the grid reads as it goes.
Field scatter_by_list(const std::vector<Field>& parts, const Field& cells,
                      const std::vector<Shape>& corners, const FieldType& type) {
  ir::Graph& graph = graph_of(cells);
  ir::NodeIds positions;
  for (std::int64_t axis = 0; axis < std::ssize(type.shape); ++axis) {
    ir::NodeIds of_corners;
    for (const Shape& corner : corners)
      of_corners.push_back(
          planes_of(vector_element(cells, axis) + static_cast<double>(corner[axis]))[0]);
    positions.push_back(ir::concatenate(graph, of_corners));
  }
  const ir::PointList list = ir::list_points(graph, type.shape, positions);
  return make_field(cells, type, [&](std::size_t plane) {
    ir::NodeIds of_corners;
    for (const Field& part : parts) of_corners.push_back(planes_of(part)[plane]);
    return ir::add_points(graph, type.shape, list, ir::concatenate(graph, of_corners));
  });
}

}  // namespace

Field downsample(const Field& x, std::int64_t factor, std::int64_t phase) {
  std::int64_t last_phase = factor;
  Shape shape;
  for (const std::int64_t length : x.shape()) {
    last_phase = std::min(last_phase, (length - 1) % std::max<std::int64_t>(factor, 1));
    shape.push_back(ceil_div(length, std::max<std::int64_t>(factor, 1)));
  }
  expect_phase("downsample", x, factor, phase, last_phase);
  return gather(x, shape,
                [&](std::size_t axis, const Point& p) { return factor * p[axis] + phase; });
}

Field upsample(const Field& x, std::int64_t factor, std::int64_t phase) {
  expect_phase("upsample", x, factor, phase, factor - 1);
  return colored_like(
      x, tabulate(x, scaled(x.shape(), factor), x.type().tensor, [&](const Cell& cell) {
        Point source;
        for (const At& p : cell.point) source.push_back(p / factor);
        Field value = cell.at(x, source);
        for (const At& p : cell.point)
          value = where(cell.coordinate(p % factor) == static_cast<double>(phase), value, 0.0);
        return value;
      }));
}

Field supersample(const Field& x) {
  expect_axes("supersample", x);
  return gather(x, scaled(x.shape(), 2),
                [](std::size_t axis, const Point& p) { return p[axis] / 2; });
}

Field sample(const Field& x, const Field& positions, const Border& border) {
  return interpolate("sample", x, positions, Origin::zero, positions.shape(), border);
}

Field warp(const Field& x, const Field& guide, const Border& border) {
  const Shape& shape = guide.shape().empty() ? x.shape() : guide.shape();
  return colored_like(x, interpolate("warp", x, -guide, Origin::own_point, shape, border));
}

Field subfield(const Field& x, const Field& guide, const Shape& shape, const Border& border) {
  expect(guide.shape().empty(), "subfield", "a 0-D vector as the guide", guide);
  return colored_like(x, interpolate("subfield", x, guide, Origin::own_point, shape, border));
}

Field scatter(const Field& values, const Field& positions, const Shape& shape) {
  check_type({shape});
  if (shape.empty()) reject("scatter: needs a shape with at least one axis, but got []");
  expect_positions("scatter", positions, shape.size());
  const Shape points = common_type("scatter", {reduce_sum(values), reduce_sum(positions)}).shape;
  const Field where = broadcast(retyped(positions, {positions.shape(), {std::ssize(shape)}}),
                                {points, {std::ssize(shape)}});
  const Field shares = where - floor(where);

  if (std::max(element_count(points), 8 * element_count(shape)) >= std::int64_t{1} << 32)
    reject("scatter: takes fewer than 2**32 points, into fewer than 2**29, but got {} and {}",
           to_string(points), to_string(shape));
  // Each point adds a part of its value to each corner of one cell.
  const std::vector<Shape> corners = positions_in(Shape(shape.size(), 2));
  std::vector<Field> parts;
  for (const Shape& corner : corners) {
    Field part = values;
    for (std::int64_t axis = 0; axis < std::ssize(corner); ++axis) {
      const Field share = vector_element(shares, axis);
      part = weighted(corner[axis] == 0 ? 1 - share : share, part);
    }
    parts.push_back(part);
  }
  Field sorted = scatter_by_sorting(parts, floor(where), corners, shape);
  const std::int64_t entries = std::ssize(corners) * element_count(points);
  if (is_packed(sorted.type()) || !ir::can_list_points(shape, entries)) return sorted;
  return either(sorted, scatter_by_list(parts, floor(where), corners, sorted.type()),
                {ir::Method::point_list, static_cast<double>(entries)});
}

void register_resampling(Registry& registry) {
  const std::vector<Parameter> sampling{"x", {"factor", 2.0}, {"phase", 0.0}};
  const Parameter clamp{"border", std::string("clamp")};
  const auto tensor = Parameter::tensor;
  registry.begin_family("Resampling");
  registry.add(
      "downsample", downsample, sampling,
      "`y[i] = x[factor·i + phase]` on each axis, without smoothing; `ceil(n / factor)` points.");
  registry.add("upsample", upsample, sampling,
               "`y[factor·i + phase] = x[i]` on each axis, with zeros between.");
  registry.add("supersample", supersample, {"x"}, "`y[i] = x[i // 2]` on each axis.");
  registry.add("sample", sample, {"x", tensor("positions"), {"border", std::string("zero")}},
               "Linear interpolation at a vector field of positions, which has an entry for each "
               "axis of `x` and gives the result its shape. The border applies to each tap.");
  registry.add("scatter", scatter, {"values", tensor("positions"), "shape"},
               "The adjoint of `sample` with the border \"zero\": each value is shared among the "
               "points around its position. A position that is NaN counts as outside. The order of "
               "the sums is fixed.");
  registry.add("warp", warp, {"x", tensor("guide"), clamp},
               "`y[p] = x(p - guide[p])`, interpolated like `sample`. A 0-D guide translates.");
  registry.add("subfield", subfield, {"x", tensor("guide"), "shape", clamp},
               "`y[p] = x(p + guide)` on `shape`, for a 0-D guide, interpolated like `sample`.");
}

}  // namespace pinion
