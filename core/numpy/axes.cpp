#include "core/numpy/axes.hpp"

#include <algorithm>
#include <numeric>

namespace pinion::np {

using detail::Dtype;
using detail::dtype_of;
using detail::is_complex;

std::size_t axis_among(std::string_view function, std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count)
    reject("{}: axis {} is out of bounds for {}", function, axis, counted(count, "axis", "axes"));
  return floor_mod(axis, count);
}

AxisList axes_among(std::string_view function, const Axes& axes, std::size_t rank) {
  AxisList all(axes.numbers() ? 0 : rank);
  std::iota(all.begin(), all.end(), 0);
  for (const std::int64_t number : axes.numbers().value_or(Shape{})) {
    const std::size_t axis = axis_among(function, number, rank);
    if (std::ranges::count(all, axis) > 0) reject("{}: axis {} is repeated", function, axis);
    all.push_back(axis);
  }
  return all;
}

Indices at_axis(std::size_t axis, Index item) {
  Indices indices(axis, Range{});
  indices.push_back(std::move(item));
  return indices;
}

Field part_along(const Field& x, std::size_t axis, std::optional<std::int64_t> start,
                 std::optional<std::int64_t> stop) {
  return np::get(x, at_axis(axis, Range{start, stop}));
}

Field laid_along(const Field& line, std::size_t axis, std::size_t rank) {
  Indices indices(rank, newaxis);
  indices[axis] = Range{};
  return np::get(line, indices);
}

Field positions_in_axis(const Field& sibling, const Shape& shape, std::size_t axis) {
  check_type({shape});
  const ir::NodeId node = detail::graph_of(sibling).position(
      ir::Op::coordinate, ir::identity_indices(shape)[axis], shape);
  return detail::with_dtype(detail::field_of(detail::Access::data(sibling), node),
                            detail::integers);
}

Field nonzero(const Field& x) {
  if (dtype_of(x) == detail::booleans) return x;
  return is_complex(x) ? pinion::max(real_part(x) != 0, imaginary_part(x) != 0) : x != 0;
}

Field with_fixed_dtype(const Field& x) {
  return detail::with_dtype(x, {dtype_of(x).kind, dtype_of(x).kind != Dtype::unspecified});
}

Field cast_for(const Field& x, const Field& value) {
  if (is_complex(value) && !is_complex(x))
    reject(
        "a complex value cannot be assigned into a real array; take its .real, or make the array "
        "with dtype=complex");
  const Dtype wanted = dtype_of(x);
  if (!wanted.is_fixed || !is_whole(wanted))
    return detail::with_dtype(value, promoted(wanted, {dtype_of(value).kind}));
  return astype(value, wanted.kind == Dtype::boolean ? Type::boolean : Type::integer);
}

void expect_same_kind(const Field& x, const Field& result) {
  const Dtype own = dtype_of(x);
  if (own.is_fixed && is_whole(own) && dtype_of(result).kind > Dtype::integer) {
    reject(
        "an array of {} cannot take real numbers in place; make it with dtype=float, or use "
        ".astype(float)",
        own.kind == Dtype::boolean ? "booleans" : "integers");
  }
}

}  // namespace pinion::np
