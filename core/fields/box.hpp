// Boxes of arrays, and how a large array is cut into boxes that pass through the host one at a
// time. A field that is spread over many devices may not fit in host memory.
#pragma once

#include <functional>
#include <vector>

#include "core/fields/encoding.hpp"

namespace pinion {

/// A block of an array: along each axis, `counts` positions from `first` on.
struct Box {
  Shape first{};
  Shape counts{};

  static Box whole(const Shape& shape) { return {Shape(shape.size()), shape}; }
  static Box cell(const Shape& position) { return {position, Shape(position.size(), 1)}; }
  /// Returns the box with all positions of some further axes.
  Box with_axes(const Shape& more) const {
    return {joined(first, Shape(more.size())), joined(counts, more)};
  }
  bool operator==(const Box&) const = default;
};

/// A range of positions along an array's first axis.
struct Band {
  std::int64_t first = 0;
  std::int64_t rows = 0;

  Box within(const Shape& shape) const;
};

/// Returns the values in a box of an array. For a field, the box leaves out the tensor's axes.
using BoxReader = std::function<Array(const Box&)>;

/// Returns the positions that two boxes share. Some count is 0 if there are none.
Box overlap_of(const Box& one, const Box& other);

/// Returns the values in a box of an array.
Array values_in(const Box& box, const Array& whole);
/// Copies `part` into the box of `whole` that starts at `first`.
void copy_into(Array& whole, const Shape& first, const Array& part);

/// Returns the sides of the largest boxes, of at most `max_cells`, that cut a shape into parts
/// which are each contiguous in C order.
Shape contiguous_sides(Shape shape, std::int64_t max_cells);
/// Cuts a box into such parts, in C order.
std::vector<Box> contiguous_parts(const Box& box, std::int64_t max_cells);
/// Returns the fewest boxes that have, in C order, `count` cells of a shape from the cell `first`
/// on.
std::vector<Box> boxes_of_run(const Shape& shape, std::int64_t first, std::int64_t count);

inline std::int64_t array_bytes(const FieldType& type, Precision precision) {
  return static_cast<std::int64_t>(encoded_bytes(type, encoding_of(precision)));
}

/// An array of this size or more passes through the host in parts of `part_bytes`.
constexpr std::int64_t large_bytes = 64 << 20;
constexpr std::int64_t part_bytes = 8 << 20;

inline bool is_large(const FieldType& type, Precision precision) {
  return !type.shape.empty() && array_bytes(type, precision) >= large_bytes;
}

/// Cuts a field into boxes of its axes, of at most `part_bytes` each, in C order.
std::vector<Box> boxes_of(const FieldType& type, Precision precision);

}  // namespace pinion
