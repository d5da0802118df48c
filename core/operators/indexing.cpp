#include <algorithm>

#include "core/operators/cell.hpp"
#include "core/operators/registry.hpp"

namespace pinion {

using namespace detail;

Field subscript(const Field& x, const std::vector<Subscript>& subscripts) {
  np::Indices indices;
  for (const Subscript& item : subscripts)
    std::visit([&](const auto& one) { indices.emplace_back(one); }, item);
  return np::get(x, indices);
}

Field slice(const Field& x, std::int64_t index) {
  expect(!x.shape().empty(), "slice",
         "a field with at least one axis (for Python's slice, write np.s_[1:-1])", x);
  if (index < 0 || index >= x.shape()[0]) {
    reject("slice: index {} is outside a {}; use 0 to {}", index, to_string(x.type()),
           x.shape()[0] - 1);
  }
  return subscript(x, {index});
}

Field slice_point(const Field& x, const Operand& index) {
  expect_axes("slice_point", x);
  const Field position = as_field(index, Access::data(x));
  expect(position.type() == FieldType{}, "slice_point", "a real 0-D scalar as the index", position);
  return tabulate(x, {x.shape().begin() + 1, x.shape().end()}, x.type().tensor,
                  [&](const Cell& cell) {
                    std::vector where{floor(position)};
                    for (const At& along : cell.point) where.push_back(cell.coordinate(along));
                    return cell.look_up(x, where);
                  });
}

Field subspace(const Field& x, const std::vector<Range>& ranges) {
  if (ranges.size() != x.shape().size()) {
    reject("subspace: a {} needs {}, such as [0, 2] for each axis, but got {}", to_string(x.type()),
           counted(std::ssize(x.shape()), "range"), ranges.size());
  }
  for (std::size_t axis = 0; axis < ranges.size(); ++axis) {
    const std::int64_t length = x.shape()[axis];
    const std::int64_t start = ranges[axis].start.value_or(0);
    const std::int64_t stop = ranges[axis].stop.value_or(length);
    if (start >= 0 && start < stop && stop <= length && ranges[axis].step > 0) continue;
    reject("subspace: axis {} of a {} needs a rising range within [0, {}], but got [{}, {}]", axis,
           to_string(x.type()), length, start, stop);
  }
  return subscript(x, {ranges.begin(), ranges.end()});
}

Field trim(const Field& x, const Shape& shape) {
  expect_each_axis("trim", x, "length", shape);
  if (!std::ranges::equal(shape, x.shape(), std::less_equal{})) {
    reject("trim: the shape {} is larger than a {}; use expand or pad to grow it", to_string(shape),
           to_string(x.type()));
  }
  return gather(x, shape, [](std::size_t axis, const Point& p) { return p[axis]; });
}

Field expand(const Field& x, const Border& border, const Shape& shape) {
  expect_each_axis("expand", x, "length", shape);
  expect_same_size("expand", x, border);
  if (!std::ranges::equal(shape, x.shape(), std::greater_equal{})) {
    reject("expand: the shape {} is smaller than a {}; use trim to shrink it", to_string(shape),
           to_string(x.type()));
  }
  Field grown = x;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t n = x.shape()[axis];
    Shape next = grown.shape();
    next[axis] = shape[axis];
    grown = tabulate(x, next, x.type().tensor, [&](const Cell& cell) {
      Point wrapped = cell.point;
      wrapped[axis] = wrapped[axis] - shape[axis];
      return where(cell.reaches(cell.point[axis], n + (shape[axis] - n) / 2),
                   cell.at(grown, wrapped, border), cell.at(grown, cell.point, border));
    });
  }
  return colored_like(x, grown);
}

Field pad(const Field& x, const std::vector<Margins>& widths, const Border& border) {
  expect_axes("pad", x);
  expect_same_size("pad", x, border);
  std::vector<Margins> each = widths;
  if (each.size() == 1) each.resize(x.shape().size(), each[0]);
  if (each.size() != x.shape().size()) {
    reject("pad: a {} needs one pair of widths, or {}, but got {}", to_string(x.type()),
           x.shape().size(), each.size());
  }
  Shape shape = x.shape();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto [before, after] = each[axis];
    if (before < 0 || after < 0)
      reject("pad: widths must be 0 or more, but got [{}, {}]", before, after);
    shape[axis] += before + after;
  }
  return gather(
      x, shape, [&](std::size_t axis, const Point& p) { return p[axis] - each[axis].before; },
      border);
}

Field flip(const Field& x) {
  return subscript(x, std::vector<Subscript>(x.shape().size(), Range{.step = -1}));
}

Field transpose(const Field& x) {
  expect(x.shape().size() >= 2, "transpose",
         "2 or more field axes (for tensors, use transpose_matrices)", x);
  return gather(x, {x.shape().rbegin(), x.shape().rend()}, [](std::size_t axis, const Point& p) {
    return p.rbegin()[static_cast<std::ptrdiff_t>(axis)];
  });
}

Field shift(const Field& x, const Shape& offsets, const Border& border) {
  expect_same_size("shift", x, border);
  expect_each_axis("shift", x, "offset", offsets);
  const auto source = [&](std::size_t axis, const Point& p) {
    // Every border repeats, or is constant, past two lengths. Smaller offsets cannot overflow.
    const std::int64_t offset = offsets[axis];
    const auto [low, high] = border.on_axis(axis, offsets.size());
    const Border::End& crossed = offset > 0 ? low : high;
    const bool skips_edge = crossed.kind == Border::mirror && x.shape()[axis] > 1;
    const std::int64_t period = 2 * x.shape()[axis] - (skips_edge ? 2 : 0);
    return p[axis] - (offset % period + std::clamp<std::int64_t>(offset / period, -1, 1) * period);
  };
  return gather(x, x.shape(), source, border);
}

Field shift_cyclic(const Field& x, const Shape& offsets) {
  return shift(x, offsets, Border::cyclic);
}

void register_indexing(Registry& registry) {
  const Parameter border{"border", std::string("zero")};
  registry.begin_family("Indexing");
  registry.add("shift", shift, {"x", "offsets", border},
               "`y[p] = x[p - offsets]`, with one whole offset for each axis.");
  registry.add("shift_cyclic", shift_cyclic, {"x", "offsets"},
               "`shift` with the border \"cyclic\": NumPy's `roll`.");
  registry.add("flip", flip, {"x"}, "Reverses every field axis. Tensors stay as they are.");
  registry.add("transpose", transpose, {"x"}, "Reverses the order of the field axes.");
  registry.add("slice", slice, {"x", "index"},
               "`x[index]`, which drops the first axis. For ranges, write `x[2, 10:50:4]`.");
  registry.add("slice_point", slice_point, {"x", "index"},
               "`slice` at a 0-D field's value, truncated and clamped. NaN counts as 0.");
  registry.add("subspace", subspace, {"x", "ranges"},
               "A block. Each axis has `[start, stop]`, `[start, stop, step]` or a `range`.");
  registry.add("trim", trim, {"x", "shape"}, "The block of this shape at the origin.");
  registry.add("expand", expand, {"x", "border", "shape"},
               "Grows a field to `shape`, keeping it at the origin. The first half of each added "
               "margin is the border past the field's end. The second half is the border before "
               "its start, as if the result wrapped around.");
  registry.add("pad", pad, {"x", "widths", border},
               "Adds margins from the border. `widths` is NumPy's: one number, one `[before, "
               "after]`, or a pair for each axis.");
}

}  // namespace pinion
