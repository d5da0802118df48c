// Integer arithmetic on positions and shapes.
#pragma once

#include <cstdint>
#include <pinion/field_type.hpp>
#include <vector>

namespace pinion {

constexpr std::int64_t floor_mod(std::int64_t a, std::int64_t b) { return (a % b + b) % b; }
constexpr std::int64_t floor_div(std::int64_t a, std::int64_t b) {
  return (a - floor_mod(a, b)) / b;
}
constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return floor_div(a + b - 1, b); }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t b) { return ceil_div(a, b) * b; }

constexpr std::int64_t size_of(Precision precision) { return precision == Precision::f32 ? 4 : 8; }

/// Moves to the next position within `shape`, in C order. False once it is back at the origin.
inline bool advance(Shape& position, const Shape& shape) {
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (++position[axis] < shape[axis]) return true;
    position[axis] = 0;
  }
  return false;
}

/// Every position within a small shape, in C order.
inline std::vector<Shape> positions_in(const Shape& shape) {
  std::vector<Shape> all;
  Shape position(shape.size());
  do {
    all.push_back(position);
  } while (advance(position, shape));
  return all;
}

inline Shape joined(Shape first, const Shape& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace pinion
