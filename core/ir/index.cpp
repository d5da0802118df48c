#include "core/ir/index.hpp"

#include <algorithm>

#include "core/support/arithmetic.hpp"

namespace pinion::ir {

Index Index::along(std::size_t axis, std::size_t rank, std::int64_t extent) {
  Index index = fixed(0, rank, extent);
  index.scales[axis] = 1;
  return index;
}

Index Index::fixed(std::int64_t position, std::size_t rank, std::int64_t extent) {
  return {.scales = Shape(rank), .offset = position, .extent = extent};
}

std::int64_t Index::raw(const Shape& position) const {
  std::int64_t value = offset;
  for (std::size_t axis = 0; axis < scales.size(); ++axis) value += scales[axis] * position[axis];
  return divisor == 1 ? value : floor_div(value, divisor);
}

std::int64_t Index::resolve(std::int64_t raw) const {
  if (raw >= 0 && raw < extent) return raw;
  const Edge edge = raw < 0 ? low : high;
  if (edge == Edge::cyclic) return floor_mod(raw, extent);
  if (edge == Edge::reflect) {
    const std::int64_t phase = floor_mod(raw, 2 * extent);
    return std::min(phase, 2 * extent - 1 - phase);
  }
  if (edge == Edge::mirror && extent > 1) {
    const std::int64_t phase = floor_mod(raw, 2 * extent - 2);
    return std::min(phase, 2 * extent - 2 - phase);
  }
  return raw < 0 ? 0 : extent - 1;
}

Interval Index::range(const Shape& reader) const {
  Interval all{offset, offset};
  for (std::size_t axis = 0; axis < scales.size(); ++axis) {
    (scales[axis] < 0 ? all.low : all.high) += scales[axis] * (reader[axis] - 1);
  }
  return {floor_div(all.low, divisor), floor_div(all.high, divisor)};
}

bool Index::stays_inside(const Shape& reader) const {
  const Interval all = range(reader);
  return all.low >= 0 && all.high < extent;
}

bool Index::follows(std::size_t axis) const {
  return divisor == 1 && axis < scales.size() && scales[axis] == 1 &&
         std::ranges::count(scales, 0) + 1 == std::ssize(scales);
}

std::optional<std::size_t> Index::first_axis() const {
  const auto found = std::ranges::find_if(scales, [](std::int64_t scale) { return scale != 0; });
  return found == scales.end() ? std::nullopt : std::optional<std::size_t>(found - scales.begin());
}

void Index::simplify(const Shape& reader) {
  if (low == Edge::cyclic && high == Edge::cyclic &&
      std::ranges::count(scales, 0) + 1 < std::ssize(scales)) {
    for (std::int64_t& scale : scales) {
      if (scale % (extent * divisor) == 0) scale = 0;
    }
    offset %= extent * divisor;
  }
  if (divisor == 1) return;
  Index rest = *this;
  for (std::int64_t& scale : rest.scales) {
    if (scale % divisor == 0) scale = 0;
  }
  const Interval quotient = rest.range(reader);
  if (quotient.low != quotient.high) return;
  for (std::int64_t& scale : scales) scale = scale % divisor == 0 ? scale / divisor : 0;
  offset = quotient.low;
  divisor = 1;
}

Indices unravelled(const Shape& source, const Shape& reader, std::int64_t first,
                   std::int64_t step) {
  Shape strides(reader.size(), 1);
  for (std::size_t axis = reader.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * reader[axis];
  Indices indices(source.size());
  for (std::size_t axis = source.size(); axis-- > 0; step *= source[axis])
    indices[axis] = {strides, first, source[axis], Edge::cyclic, Edge::cyclic, step};
  return indices;
}

bool is_slice(const Indices& indices, const Shape& reader) {
  Shape uses(reader.size());
  for (const Index& index : indices) {
    if (index.divisor != 1 || !index.stays_inside(reader) ||
        std::ranges::count(index.scales, 0) + 1 < std::ssize(index.scales))
      return false;
    if (const std::optional<std::size_t> axis = index.first_axis()) ++uses[*axis];
  }
  return std::ranges::equal(uses, reader, [](std::int64_t count, std::int64_t length) {
    return count == 1 || (count == 0 && length == 1);
  });
}

bool match_axes(const Indices& indices, const Shape& source) {
  return std::ranges::equal(indices, source, {}, &Index::extent);
}

Indices identity_indices(const Shape& shape) {
  Indices indices;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    indices.push_back(Index::along(axis, shape.size(), shape[axis]));
  }
  return indices;
}

Indices stretching(const Shape& source, const Shape& reader) {
  Indices indices;
  for (std::size_t axis = reader.size() - source.size(); const std::int64_t length : source) {
    indices.push_back(length == 1 ? Index::fixed(0, reader.size(), 1)
                                  : Index::along(axis, reader.size(), length));
    ++axis;
  }
  return indices;
}

std::optional<Index> compose(const Index& inner, const Indices& outer, const Shape& reader) {
  Index result = inner;
  result.scales = Shape(reader.size());
  for (std::size_t axis = 0; axis < outer.size(); ++axis) {
    const std::int64_t scale = inner.scales[axis];
    const Index& via = outer[axis];
    if (scale == 0) continue;
    if (via.low != Edge::any || via.high != Edge::any || via.divisor != 1) {
      const bool passes_through = inner.follows(axis) && inner.offset == 0;
      if (passes_through && inner.extent == via.extent) return via;
      return std::nullopt;
    }
    result.offset += scale * via.offset;
    for (std::size_t k = 0; k < reader.size(); ++k) result.scales[k] += scale * via.scales[k];
  }
  return result;
}

}  // namespace pinion::ir
