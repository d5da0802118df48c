// Helpers that NumPy's functions share: for their axes, and for their kinds of number.
#pragma once

#include <pinion/numpy.hpp>

#include "core/circuit/building.hpp"

namespace pinion::np {

using AxisList = std::vector<std::size_t>;

/// Returns an axis counted from 0, and refuses one that `rank` axes do not have.
std::size_t axis_among(std::string_view function, std::int64_t axis, std::size_t rank);
/// Does so for distinct axes, in their given order. `None` means all.
AxisList axes_among(std::string_view function, const Axes& axes, std::size_t rank);

inline std::size_t rank_of(const Field& x) { return x.shape().size(); }
/// Returns the indices that take one item on an axis, and all of the earlier axes.
Indices at_axis(std::size_t axis, Index item);
/// Returns `x[start:stop]` along an axis.
Field part_along(const Field& x, std::size_t axis, std::optional<std::int64_t> start,
                 std::optional<std::int64_t> stop);
/// Returns a field of one axis as one of `rank` axes, all but `axis` of length 1.
Field laid_along(const Field& line, std::size_t axis, std::size_t rank);
/// Returns each point's position on one axis of a shape, as integers.
Field positions_in_axis(const Field& sibling, const Shape& shape, std::size_t axis);
inline Field flattened(const Field& x) { return np::reshape(x, {-1}); }

/// Returns a number as a 0-D field of the circuit of `sibling`.
inline Field beside(const Field& sibling, const Operand& value) {
  return detail::as_field(value, detail::Access::data(sibling));
}
/// Returns 1 where `x` is not 0.
Field nonzero(const Field& x);
/// Returns `x` with a dtype that an assignment does not change, as every array has in NumPy.
Field with_fixed_dtype(const Field& x);
/// Converts a value that is assigned into `x`, as NumPy does.
Field cast_for(const Field& x, const Field& value);
/// Refuses the result of an operator such as `+=` if it is of a wider kind than `x`, as NumPy does.
void expect_same_kind(const Field& x, const Field& result);

}  // namespace pinion::np
