// Reading the cells that an index picks, and assigning to them.
#include <algorithm>
#include <cmath>

#include "core/ir/point_list.hpp"
#include "core/numpy/selection.hpp"
#include "core/operators/cell.hpp"

namespace pinion::np {
namespace {

using namespace detail;
using Combine = std::function<Field(const Operand&, const Operand&)>;

At position_in(const Selection::Along& along, const Point& point) {
  return along.result_axis ? along.cells.first + along.cells.step * point[*along.result_axis]
                           : At(along.cells.first);
}

/// Reads a field that has the shape of the index arrays, or no axes, at a cell of the result.
Field at_array_axes(const Cell& cell, const Selection& selection, const Field& array) {
  const auto first = cell.point.begin() + static_cast<std::ptrdiff_t>(selection.first_array_axis);
  return cell.at(stretched(array, selection.array_shape),
                 {first, first + std::ssize(selection.array_shape)});
}

Field computed_position(const Cell& cell, const Selection& selection, std::size_t axis) {
  const Selection::Along& along = selection.axes[axis];
  return along.positions ? at_array_axes(cell, selection, *along.positions)
                         : cell.coordinate(position_in(along, cell.point));
}

Field read_cells(const Field& x, const Selection& selection) {
  if (selection.is_empty()) {
    reject("the range on axis {} of a {} is empty; a field needs at least one point",
           std::ranges::find_if(selection.axes,
                                [](const auto& along) { return along.cells.count == 0; }) -
               selection.axes.begin(),
           to_string(x.type()));
  }
  if (!selection.has_positions())
    return gather(x, selection.shape, [&](std::size_t axis, const Point& p) {
      return position_in(selection.axes[axis], p);
    });
  return typed_like(
      x, tabulate(x, selection.shape, x.type().tensor, [&](const Cell& cell) {
        std::vector<Field> positions;
        while (positions.size() < rank_of(x))
          positions.push_back(computed_position(cell, selection, positions.size()));
        const Field value = cell.look_up(x, positions);
        return selection.is_inside
                   ? pinion::where(at_array_axes(cell, selection, *selection.is_inside), value, NAN)
                   : value;
      }));
}

/// Returns the type of the cells of `x` on another grid. A colour field has become a vector field.
FieldType on_grid(const Field& x, const Shape& shape) {
  return {shape, x.type().tensor, is_complex(x) ? Element::complex : Element::real};
}

/// Broadcasts a value to the cells that it is assigned to. As in NumPy, it may have further leading
/// axes of length 1.
Field fitted(const Field& x, Field value, const Shape& shape) {
  const FieldType given = value.type();
  while (rank_of(value) > shape.size() && value.shape()[0] == 1) value = np::get(value, {0});
  FieldType type = on_grid(x, shape);
  if (is_complex(value)) type.element = Element::complex;
  if (!broadcasts_to(value.type(), type))
    reject("cannot assign a {} to a {}; it must broadcast to the cells that it replaces",
           to_string(given), to_string(on_grid(x, shape)));
  return typed_like(value, broadcast(value, type));
}

/// Returns the new values of cells that have the `old` ones.
Field combined(const Field& x, const Combine& combine, const Field& old, const Field& value) {
  const Field result = combine ? combine(old, value) : value;
  if (combine) expect_same_kind(x, result);
  const Field cast = cast_for(x, result);
  return typed_like(cast, broadcast(cast, on_grid(x, old.shape())));
}

/// Assigns to slices, and to positions that are numbers or 0-D fields.
Field assign_box(const Field& x, const Selection& selection, const Field& patch) {
  std::vector<Progression> cells;
  ir::NodeIds positions;
  Shape moving;
  ir::Graph& graph = graph_of(x);
  if (is_packed(x.type())) cells.push_back({0, 1, x.type().components()});
  for (const Selection::Along& along : selection.axes) {
    if (along.positions) {
      moving.push_back(std::ssize(cells));
      positions.push_back(graph.convert(planes_of(*along.positions)[0], ir::Type::integer));
    }
    cells.push_back(along.cells);
  }
  ir::Update where;
  Shape counts;
  for (const auto& [first, step, count] : cells) {
    where.origin.push_back(first);
    where.steps.push_back(count == 1 ? 1 : step);
    counts.push_back(count);
  }
  return typed_like(patch, make_field(x, on_grid(x, x.shape()), [&](std::size_t plane) {
                      const ir::NodeId part = graph.reshape(planes_of(patch)[plane], counts);
                      if (moving.empty()) return graph.update(planes_of(x)[plane], part, where);
                      ir::NodeIds operands{planes_of(x)[plane], part};
                      operands.insert(operands.end(), positions.begin(), positions.end());
                      return graph.add({.op = ir::Op::place,
                                        .shape = plane_shape(x.type()),
                                        .operands = operands,
                                        .payload = ir::Place{where, moving}});
                    }));
}

/// Returns grids that have, in each cell, the values of the last point that lies there, or else 0.
std::vector<Field> scatter_last(const std::vector<Field>& positions,
                                const std::vector<Field>& values, const Shape& grid) {
  ir::Call scatter{"an assignment to an index array", ir::Accumulate{true}};
  for (const Field& value : values) scatter.outputs.push_back(on_grid(value, grid));
  std::vector inputs{vector_field({positions.begin(), positions.end()})};
  inputs.insert(inputs.end(), values.begin(), values.end());
  std::vector<Field> sorted = call(std::move(scatter), inputs);
  constexpr std::int64_t max_compared_points = 4096;
  const std::int64_t count = positions[0].type().points();
  if (is_packed(values[0].type()) || count > max_compared_points ||
      !ir::can_list_points(grid, count))
    return sorted;

  // A point list adds its points, so all but the last of each cell are moved outside.
  const Field is_replaced = tabulate(positions[0], {count}, {}, [&](const Cell& cell) {
    return cell.combine(
        ir::Op::max, {count},
        [&](const Cell& inner, const Point& other) {
          Field is_twin = inner.reaches(other[0] - cell.point[0], 1);
          for (const Field& position : positions)
            is_twin = is_twin * (inner.at(position, other) == inner.at(position, cell.point));
          return is_twin;
        },
        1);
  });
  ir::NodeIds listed;
  for (const Field& position : positions)
    listed.push_back(planes_of(pinion::where(is_replaced, -1, position))[0]);
  ir::Graph& graph = graph_of(is_replaced);
  const ir::PointList list = ir::list_points(graph, grid, listed);
  for (std::size_t k = 0; k < sorted.size(); ++k) {
    const Field added = make_field(sorted[k], sorted[k].type(), [&](std::size_t plane) {
      return ir::add_points(graph, grid, list, planes_of(values[k])[plane]);
    });
    sorted[k] = either(sorted[k], added, {ir::Method::point_list, static_cast<double>(count)});
  }
  return sorted;
}

Field assign_points(const Field& x, const Selection& selection, const Field& value,
                    const Combine& combine) {
  std::vector<Field> positions;
  while (positions.size() < rank_of(x)) {
    positions.push_back(flattened(tabulate(x, selection.shape, {}, [&](const Cell& cell) {
      return computed_position(cell, selection, positions.size());
    })));
  }
  const Field values = flattened(value);
  const Field ones = broadcast(beside(x, 1.0), {values.shape(), values.type().tensor});
  const std::vector<Field> grids = scatter_last(positions, {values, ones}, x.shape());
  const Field result = combined(x, combine, x, typed_like(value, grids[0]));
  return typed_like(result, pinion::where(grids[1], result, x));
}

/// Assigns under the index's only array, if that is a mask and the value is the same for all its
/// cells.
std::optional<Field> assign_under_mask(const Field& x, const Indices& indices, const Field& value,
                                       const Combine& combine) {
  const auto is_array = [](const Index& item) {
    return std::holds_alternative<Field>(item) &&
           (is_mask(item) || !std::get<Field>(item).shape().empty());
  };
  Indices plain = spelled_out(x, indices);
  const auto found = std::ranges::find_if(plain, is_mask);
  if (found == plain.end() || std::ranges::count_if(plain, is_array) > 1) return std::nullopt;
  const auto gives_axis = [](const Index& item) {
    return std::holds_alternative<Range>(item) || std::holds_alternative<NewAxis>(item);
  };
  const auto later_axes = static_cast<std::size_t>(std::count_if(found, plain.end(), gives_axis));
  if (rank_of(value) > later_axes && value.type().points() > 1) return std::nullopt;
  const Field mask = beside(x, std::get<Field>(*found));
  plain.insert(plain.erase(found), rank_of(mask), Range{});

  const Field old = np::get(x, plain);
  expect_mask_fits(old, rank_of(old) - later_axes - rank_of(mask), mask);
  Indices lengthened(1 + later_axes, newaxis);
  lengthened[0] = ellipsis;
  const Shape later(old.shape().end() - static_cast<std::ptrdiff_t>(later_axes), old.shape().end());
  const Field result = combined(x, combine, old, fitted(x, value, later));
  return np::assign(x, plain,
                    typed_like(result, pinion::where(np::get(mask, lengthened), result, old)));
}

}  // namespace

Field get(const Field& x, const Indices& indices) {
  return read_cells(x, select_cells(x, indices));
}

Field assign(const Field& x, const Indices& indices, const Operand& value) {
  return np::assign(x, indices, value, {});
}

Field assign(const Field& x, const Indices& indices, const Operand& value, const Combine& combine) {
  const Field given = beside(x, value);
  if (std::optional<Field> masked = assign_under_mask(x, indices, given, combine)) return *masked;
  const Selection selection = select_cells(x, indices);
  if (selection.is_empty() && given.type().points() == 1) return x;
  const Field spread = fitted(x, given, selection.shape);
  if (!selection.array_shape.empty()) return assign_points(x, selection, spread, combine);
  const Field patch = combined(x, combine, combine ? read_cells(x, selection) : spread,
                               combine && given.shape().empty() ? given : spread);
  return x.shape().empty() ? np::reshape(patch, {}) : assign_box(x, selection, patch);
}

Field take(const Field& x, const Field& indices, Axis axis, const std::string& mode) {
  if (!axis) return np::take(flattened(x), indices, 0, mode);
  const std::size_t along = axis_among("np.take", *axis, rank_of(x));
  const std::int64_t length = x.shape()[along];
  if (mode != "raise" && mode != "wrap" && mode != "clip")
    reject(R"(np.take: the mode is "raise", "wrap" or "clip", but got "{}")", mode);
  Field positions =
      dtype_of(indices).kind == Dtype::boolean ? astype(indices, Type::integer) : indices;
  if (mode != "raise")
    positions = mode == "wrap" ? positions % length : pinion::clip(positions, 0, length - 1);
  return np::get(x, at_axis(along, positions));
}

}  // namespace pinion::np
