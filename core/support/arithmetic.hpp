// Integer arithmetic on positions and shapes.
#pragma once

#include <cstdint>
#include <pinion/field_type.hpp>
#include <utility>
#include <vector>

namespace pinion {

constexpr std::int64_t floor_mod(std::int64_t a, std::int64_t b) { return (a % b + b) % b; }
constexpr std::int64_t floor_div(std::int64_t a, std::int64_t b) {
  return (a - floor_mod(a, b)) / b;
}
constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return floor_div(a + b - 1, b); }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t b) { return ceil_div(a, b) * b; }

constexpr std::int64_t size_of(Precision precision) { return precision == Precision::f32 ? 4 : 8; }

/// Moves to the next position within `shape`, in C order. Returns false once the position has
/// wrapped back to the origin.
inline bool next_position(Shape& position, const Shape& shape) {
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (++position[axis] < shape[axis]) return true;
    position[axis] = 0;
  }
  return false;
}

/// Returns the position of the element at `offset` in C order.
inline Shape position_at(std::int64_t offset, const Shape& shape) {
  Shape position(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; offset /= shape[axis]) {
    position[axis] = offset % shape[axis];
  }
  return position;
}

/// Lists every position within a small shape, in C order.
inline std::vector<Shape> positions_in(const Shape& shape) {
  std::vector<Shape> all;
  Shape position(shape.size());
  do {
    all.push_back(position);
  } while (next_position(position, shape));
  return all;
}

/// Calls `visit(offset in the box, offset in the whole, count)` for each run of a box's elements
/// that is contiguous in both.
template <class Visit>
void for_each_run_of_box(const Shape& whole, const Shape& origin, const Shape& box,
                         const Visit& visit) {
  if (element_count(box) == 0) return;
  Shape runs = box;
  std::int64_t count = 1;
  for (std::size_t axis = runs.size(); axis-- > 0;) {
    count *= std::exchange(runs[axis], 1);
    if (box[axis] != whole[axis]) break;
  }
  Shape position(runs.size());
  std::int64_t in_box = 0;
  do {
    std::int64_t in_whole = 0;
    for (std::size_t axis = 0; axis < whole.size(); ++axis)
      in_whole = in_whole * whole[axis] + origin[axis] + position[axis];
    visit(std::exchange(in_box, in_box + count), in_whole, count);
  } while (next_position(position, runs));
}

inline Shape joined(Shape first, const Shape& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace pinion
