#include "optimizer/kernel/region.hpp"

namespace pinion::optimizer {

Region Region::of(const Box& box) {
  Region region = whole(box.counts);
  for (std::size_t axis = 0; axis < std::min(divided_axes, box.first.size()); ++axis)
    region.along(axis).first = box.first[axis];
  return region;
}

Box Region::within(const Shape& shape) const {
  Box box = Box::whole(shape);
  for (std::size_t axis = 0; axis < std::min(divided_axes, shape.size()); ++axis) {
    box.first[axis] = along(axis).first;
    box.counts[axis] = along(axis).count;
  }
  return box;
}

Region overlap_of(Region one, const Region& other) {
  for (std::size_t axis = 0; axis < divided_axes; ++axis) {
    const std::int64_t first = std::max(one.along(axis).first, other.along(axis).first);
    const std::int64_t end = std::min(one.along(axis).end(), other.along(axis).end());
    one.along(axis) = {first, std::max<std::int64_t>(end - first, 0)};
  }
  return one;
}

Shape local_shape(Shape shape, const LocalRanges& local) {
  if (local[0] && local[0]->count == 0) return {};
  for (std::size_t axis = 0; axis < std::min(divided_axes, shape.size()); ++axis) {
    if (local[axis]) shape[axis] = local[axis]->count + (is_last_axis(shape, axis) ? max_lanes : 0);
  }
  return shape;
}

Shape local_position(const Shape& shape, const LocalRanges& local, Shape position) {
  for (std::size_t axis = 0; axis < std::min(divided_axes, shape.size()); ++axis) {
    if (local[axis])
      position[axis] = floor_mod(position[axis] - local[axis]->first, period_of(shape, axis));
  }
  return position;
}

}  // namespace pinion::optimizer
