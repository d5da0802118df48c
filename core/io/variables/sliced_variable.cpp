#include "core/io/variables/sliced_variable.hpp"

#include <algorithm>

#include "core/io/base/input_checks.hpp"
#include "core/io/variables/chunks.hpp"
#include "core/io/variables/coordinate_search.hpp"
#include "core/io/variables/memory_variable.hpp"

namespace pinion::io {
namespace {

/// Returns `count` of a slice's positions, from the one numbered `start` on.
Slice part_of(const Slice& slice, std::int64_t start, std::int64_t count) {
  return {slice.first + start * slice.step, count > 1 ? slice.step : 1, count};
}

Box box_around(const std::vector<Slice>& slices) {
  Box box;
  for (const Slice& slice : slices) {
    const std::int64_t reach = (slice.count - 1) * slice.step;
    box.first.push_back(std::min(slice.first, slice.first + reach));
    box.counts.push_back(std::abs(reach) + 1);
  }
  return box;
}

class SlicedVariable final : public Variable {
 public:
  SlicedVariable(std::shared_ptr<const Variable> whole, std::vector<Slice> slices)
      : whole_(std::move(whole)), slices_(std::move(slices)) {
    for (std::size_t axis = 0; axis < slices_.size(); ++axis) {
      if (!slices_[axis].is_dropped) kept_.push_back(axis);
    }
  }

  Shape shape() const override {
    Shape shape;
    for (const std::size_t axis : kept_) shape.push_back(slices_[axis].count);
    return shape;
  }

  /// A picture stays one only while it has its rows, its columns and all its colours.
  Origin origin() const override {
    const Origin origin = whole_->origin();
    if (origin < Origin::grey_image) return origin;
    const bool is_color = origin == Origin::color_image;
    const bool is_picture =
        std::none_of(slices_.end() - std::min<std::int64_t>(is_color ? 3 : 2, std::ssize(slices_)),
                     slices_.end(), [](const Slice& slice) { return slice.is_dropped; });
    return is_picture && (!is_color || slices_.back().count == 3) ? origin : Origin::numbers;
  }

  bool is_column_major() const override { return whole_->is_column_major(); }
  std::string axis_name(std::size_t axis) const override { return whole_->axis_name(kept_[axis]); }

  std::optional<Coordinate> coordinate(std::size_t axis) const override {
    std::optional<Coordinate> found = whole_->coordinate(kept_[axis]);
    if (found) narrow(*found, axis);
    return found;
  }

  std::vector<Coordinate> auxiliary_coordinates(std::size_t axis) const override {
    std::vector<Coordinate> found = whole_->auxiliary_coordinates(kept_[axis]);
    for (Coordinate& one : found) narrow(one, axis);
    return found;
  }

  std::vector<Coordinate> scalar_coordinates() const override {
    return whole_->scalar_coordinates();
  }

  Array read(const Box& box) const override {
    // The values of a longitude are moved with its coordinates, so that they still rise.
    if (kept_.size() == 1 && whole_->is_coordinate() &&
        (slices_[0].longitude_shift != 0 || slices_[0].first + slices_[0].count > lengths_[0]) &&
        slices_[0].step == 1)
      return MemoryVariable(Array(shape(), coordinate(0)->values), Origin::numbers).read(box);
    std::vector<Slice> wanted = slices_;
    for (std::size_t k = 0; k < kept_.size(); ++k) {
      Slice& slice = wanted[kept_[k]];
      slice = part_of(slice, box.first[k], box.counts[k]);
      const std::int64_t length = lengths_[kept_[k]];
      if (slice.first >= length) slice.first -= length;
      if (slice.step == 1 && slice.first + slice.count > length)
        return read_in_two(box, k, length - slice.first);
    }
    if (std::ranges::all_of(wanted, [](const Slice& slice) { return slice.step == 1; }))
      return with_shape(whole_->read(box_around(wanted)), box.counts);
    check_memory_for(claimed_count(box.counts) * sizeof(float));
    Box all{Shape(wanted.size())};
    for (const Slice& slice : wanted) all.counts.push_back(slice.count);
    std::optional<Array> values;
    gather(wanted, all, all, values);
    return with_shape(std::move(*values), box.counts);
  }

 private:
  /// Reads a box in which an axis starts again after `count` positions.
  Array read_in_two(const Box& box, std::size_t axis, std::int64_t count) const {
    Box before = box;
    Box after = box;
    before.counts[axis] = count;
    after.first[axis] += count;
    after.counts[axis] -= count;
    const Block first{read(before), strides_in_c_order(before.counts)};
    Array values = zeros_like(first.values, box.counts);
    copy_overlap(first, before, values, box);
    copy_overlap({read(after), strides_in_c_order(after.counts)}, after, values, box);
    return values;
  }

  void narrow(Coordinate& coordinate, std::size_t axis) const {
    const Slice& slice = slices_[kept_[axis]];
    const std::int64_t length = lengths_[kept_[axis]];
    const bool is_moved = is_longitude(coordinate);
    std::vector<double> values(slice.count);
    for (std::int64_t k = 0; k < slice.count; ++k) {
      const std::int64_t position = slice.first + k * slice.step;
      values[k] = coordinate.values.at(position % length);
      if (is_moved) values[k] += slice.longitude_shift + (position < length ? 0 : 360);
    }
    coordinate.values = std::move(values);
  }

  /// Fills the box `part` of `values`, which take the positions `wanted` and fill the box `all`.
  /// Where the positions are far apart, it halves the part rather than read all between them.
  void gather(const std::vector<Slice>& wanted, const Box& all, const Box& part,
              std::optional<Array>& values) const {
    std::vector<Slice> slices;
    for (std::size_t axis = 0; axis < wanted.size(); ++axis)
      slices.push_back(part_of(wanted[axis], part.first[axis], part.counts[axis]));
    const Box around = box_around(slices);
    constexpr double most_at_once = 1 << 20;
    if (claimed_count(around.counts) > most_at_once) {
      std::size_t axis = is_column_major() ? slices.size() - 1 : 0;
      while (part.counts[axis] == 1) axis = is_column_major() ? axis - 1 : axis + 1;
      Box low = part;
      Box high = part;
      low.counts[axis] /= 2;
      high.first[axis] += low.counts[axis];
      high.counts[axis] -= low.counts[axis];
      // The file is read forwards, which a video needs.
      if (slices[axis].step < 0) std::swap(low, high);
      gather(wanted, all, low, values);
      return gather(wanted, all, high, values);
    }
    Block block{whole_->read(around), strides_in_c_order(around.counts)};
    for (std::size_t axis = 0; axis < slices.size(); ++axis) {
      block.start += (slices[axis].first - around.first[axis]) * block.strides[axis];
      block.strides[axis] *= slices[axis].step;
    }
    if (!values) values = zeros_like(block.values, all.counts);
    copy_overlap(block, part, *values, all);
  }

  std::shared_ptr<const Variable> whole_;
  Shape lengths_ = whole_->shape();
  std::vector<Slice> slices_;
  /// For each axis, the axis of `whole_` that it comes from.
  std::vector<std::size_t> kept_;
};

}  // namespace

std::unique_ptr<Variable> sliced(std::shared_ptr<const Variable> whole, std::vector<Slice> slices) {
  return std::make_unique<SlicedVariable>(std::move(whole), std::move(slices));
}

}  // namespace pinion::io
