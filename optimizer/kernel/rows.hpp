// Parts of a plane along its first axis, for a circuit that is spread over devices.
#pragma once

#include <optional>

#include "core/support/arithmetic.hpp"

namespace pinion::optimizer {

/// A run of positions on the first axis. A plane without axes has the one row 0.
struct Rows {
  std::int64_t first = 0;
  std::int64_t count = 0;

  std::int64_t end() const { return first + count; }
  auto operator<=>(const Rows&) const = default;
};

inline Rows all_rows(const Shape& shape) { return {0, shape.empty() ? 1 : shape[0]}; }

/// Returns the shape of `count` rows of a plane.
inline Shape with_rows(Shape shape, std::int64_t count) {
  if (!shape.empty()) shape[0] = count;
  return shape;
}

/// The rows of a plane that one device has in its buffer, or nothing if it has all. They may wrap
/// around the plane's end.
using LocalRows = std::optional<Rows>;

/// The widest vector. A plane with one axis is read in vectors, so its local rows come in runs of
/// this length.
constexpr std::int64_t max_lanes = 16;

/// Returns the number of rows after which local rows wrap around to row 0.
inline std::int64_t row_period(const Shape& shape) {
  return shape.size() == 1 ? round_up(shape[0], max_lanes) : all_rows(shape).count;
}

/// Returns the shape of the buffer that holds a plane's local rows.
inline Shape local_shape(const Shape& shape, const LocalRows& local_rows) {
  if (!local_rows) return shape;
  if (local_rows->count == 0) return {};
  return with_rows(shape, local_rows->count + (shape.size() == 1 ? max_lanes : 0));
}

/// Returns where a row of the whole plane lies in the buffer of local rows.
inline std::int64_t local_row(const Shape& shape, const LocalRows& local_rows, std::int64_t row) {
  return local_rows ? floor_mod(row - local_rows->first, row_period(shape)) : row;
}

}  // namespace pinion::optimizer
