#include "core/fields/box.hpp"

#include <cstring>
#include <utility>

namespace pinion {
namespace {

/// Calls `copy(offset in the box, offset in the whole, size)`, in bytes, for each contiguous run.
template <class Copy>
void for_each_run(const Array& whole, const Box& box, const Copy& copy) {
  const std::int64_t each = size_of(whole.precision()) * (whole.is_complex() ? 2 : 1);
  for_each_run_of_box(whole.shape(), box.first, box.counts,
                      [&](std::int64_t in_box, std::int64_t in_whole, std::int64_t count) {
                        copy(in_box * each, in_whole * each, count * each);
                      });
}

}  // namespace

Box Band::within(const Shape& shape) const {
  Box box = Box::whole(shape);
  box.first.at(0) = first;
  box.counts[0] = rows;
  return box;
}

Box overlap_of(const Box& one, const Box& other) {
  Box shared = one;
  for (std::size_t axis = 0; axis < one.first.size(); ++axis) {
    shared.first[axis] = std::max(one.first[axis], other.first[axis]);
    const std::int64_t end =
        std::min(one.first[axis] + one.counts[axis], other.first[axis] + other.counts[axis]);
    shared.counts[axis] = std::max<std::int64_t>(end - shared.first[axis], 0);
  }
  return shared;
}

Array values_in(const Box& box, const Array& whole) {
  Array part = Array::zeros(box.counts, whole.precision(),
                            whole.is_complex() ? Element::complex : Element::real);
  std::byte* const to = part.bytes().data();
  const std::byte* const from = whole.bytes().data();
  for_each_run(whole, box, [&](std::int64_t in_box, std::int64_t in_whole, std::int64_t bytes) {
    std::memcpy(to + in_box, from + in_whole, bytes);
  });
  return part;
}

void copy_into(Array& whole, const Shape& first, const Array& part) {
  std::byte* const to = whole.bytes().data();
  const std::byte* const from = part.bytes().data();
  for_each_run(whole, {first, part.shape()},
               [&](std::int64_t in_box, std::int64_t in_whole, std::int64_t bytes) {
                 std::memcpy(to + in_whole, from + in_box, bytes);
               });
}

Shape contiguous_sides(Shape shape, std::int64_t max_cells) {
  for (std::int64_t& side : shape) {
    const std::int64_t longest =
        std::max<std::int64_t>(max_cells / (element_count(shape) / side), 1);
    side = ceil_div(side, ceil_div(side, longest));
  }
  return shape;
}

std::vector<Box> contiguous_parts(const Box& box, std::int64_t max_cells) {
  const Shape sides = contiguous_sides(box.counts, max_cells);
  Shape counts;
  for (std::size_t axis = 0; axis < sides.size(); ++axis)
    counts.push_back(ceil_div(box.counts[axis], sides[axis]));
  std::vector<Box> parts;
  for (Shape first : positions_in(counts)) {
    for (std::size_t axis = 0; axis < sides.size(); ++axis)
      first[axis] = box.first[axis] + first[axis] * sides[axis];
    parts.push_back(overlap_of({std::move(first), sides}, box));
  }
  return parts;
}

std::vector<Box> boxes_of_run(const Shape& shape, std::int64_t first, std::int64_t count) {
  std::vector<Box> boxes;
  while (count > 0) {
    Box box = Box::cell(position_at(first, shape));
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      box.counts[axis] = std::min(shape[axis] - box.first[axis], count / element_count(box.counts));
      if (box.counts[axis] < shape[axis]) break;
    }
    first += element_count(box.counts);
    count -= element_count(box.counts);
    boxes.push_back(std::move(box));
  }
  return boxes;
}

std::vector<Box> boxes_of(const FieldType& type, Precision precision) {
  return contiguous_parts(Box::whole(type.shape),
                          part_bytes / (array_bytes(type, precision) / type.points()));
}

}  // namespace pinion
