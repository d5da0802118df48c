// Parts of a plane along its first two axes, for a circuit that is spread over devices. A row is a
// position on the first axis, and a column one on the second.
#pragma once

#include <array>
#include <optional>

#include "core/fields/box.hpp"

namespace pinion::optimizer {

/// The number of leading axes along which a plane can be divided.
constexpr std::size_t divided_axes = 2;

/// Consecutive positions on one axis.
struct AxisRange {
  std::int64_t first = 0;
  std::int64_t count = 0;

  std::int64_t end() const { return first + count; }
  auto operator<=>(const AxisRange&) const = default;
};

/// Returns all positions of an axis. An axis that the shape lacks has the one position 0.
inline AxisRange all_along(const Shape& shape, std::size_t axis) {
  return {0, axis < shape.size() ? shape[axis] : 1};
}

/// Some rows and columns of a plane, with all positions of its other axes.
struct Region {
  AxisRange rows{};
  AxisRange columns{};

  static Region whole(const Shape& shape) { return {all_along(shape, 0), all_along(shape, 1)}; }
  /// Returns the rows and columns of a box.
  static Region of(const Box& box);

  AxisRange& along(std::size_t axis) { return axis == 0 ? rows : columns; }
  const AxisRange& along(std::size_t axis) const { return axis == 0 ? rows : columns; }
  std::int64_t area() const { return rows.count * columns.count; }
  bool is_empty() const { return area() == 0; }
  /// Returns the region as a box of a plane of this shape.
  Box within(const Shape& shape) const;
  auto operator<=>(const Region&) const = default;
};

/// Returns the cells that two regions share, which may be none.
Region overlap_of(Region one, const Region& other);

/// Returns a shape with another length of one axis, if it has that axis.
inline Shape with_length(Shape shape, std::size_t axis, std::int64_t length) {
  if (axis < shape.size()) shape[axis] = length;
  return shape;
}

inline Shape with_rows(Shape shape, std::int64_t count) {
  return with_length(std::move(shape), 0, count);
}

/// The rows and the columns of a plane that one device has in its buffer. Each is nothing if it has
/// all, and may wrap around the plane's end.
using LocalRanges = std::array<std::optional<AxisRange>, divided_axes>;

/// The widest vector. A plane's last axis is read in vectors, so a local range of that axis comes
/// in runs of this length.
constexpr std::int64_t max_lanes = 16;

inline bool is_last_axis(const Shape& shape, std::size_t axis) { return axis + 1 == shape.size(); }

/// Returns the number of positions after which a local range wraps around to 0.
inline std::int64_t period_of(const Shape& shape, std::size_t axis) {
  return round_up(all_along(shape, axis).count, is_last_axis(shape, axis) ? max_lanes : 1);
}

/// Returns the shape of the buffer that holds a plane's local ranges.
Shape local_shape(Shape shape, const LocalRanges& local);
/// Returns where a position of the whole plane lies in that buffer.
Shape local_position(const Shape& shape, const LocalRanges& local, Shape position);

}  // namespace pinion::optimizer
