#include "core/io/variables/chunks.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/io/base/input_checks.hpp"
#include "core/support/arithmetic.hpp"
#include "core/support/host_memory.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

std::int64_t element_bytes_of(const Array& array) {
  return size_of(array.precision()) * (array.is_complex() ? 2 : 1);
}

/// Returns the positions, in the grid of chunks, of those that a box touches.
Box chunks_under(const Box& box, const Shape& chunk) {
  Box grid = box;
  for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
    grid.first[axis] = box.first[axis] / chunk[axis];
    grid.counts[axis] =
        (box.first[axis] + box.counts[axis] - 1) / chunk[axis] + 1 - grid.first[axis];
  }
  return grid;
}

bool has_position(const Box& box, const Shape& position) {
  return element_count(overlap_of(box, Box::cell(position)).counts) > 0;
}

}  // namespace

Shape strides_in_c_order(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

double claimed_count(const Shape& shape) {
  double count = 1;
  for (const std::int64_t length : shape) count *= static_cast<double>(length);
  return count;
}

Array zeros_like(const Array& model, const Shape& shape) {
  check_memory_for(claimed_count(shape) * static_cast<double>(element_bytes_of(model)));
  return Array::zeros(shape, model.precision(),
                      model.is_complex() ? Element::complex : Element::real);
}

void copy_overlap(const Block& from, const Box& from_box, Array& to, const Box& to_box) {
  const Box shared = overlap_of(from_box, to_box);
  if (element_count(shared.counts) == 0) return;
  const std::int64_t bytes = element_bytes_of(to);
  const Shape to_strides = strides_in_c_order(to_box.counts);

  // Each turn of the loop copies one row, along the last axis that is longer than 1.
  Shape rows = shared.counts;
  while (!rows.empty() && rows.back() == 1) rows.pop_back();
  std::int64_t length = 1;
  std::int64_t from_step = 1;
  std::int64_t to_step = 1;
  if (!rows.empty()) {
    length = std::exchange(rows.back(), 1);
    from_step = from.strides[rows.size() - 1];
    to_step = to_strides[rows.size() - 1];
  }
  const std::int64_t run = from_step == 1 && to_step == 1 ? length : 1;
  const std::byte* source = from.values.bytes().data();
  std::byte* target = to.bytes().data();
  Shape position(shared.counts.size());
  do {
    std::int64_t from_at = from.start;
    std::int64_t to_at = 0;
    for (std::size_t axis = 0; axis < position.size(); ++axis) {
      const std::int64_t at = shared.first[axis] + position[axis];
      from_at += (at - from_box.first[axis]) * from.strides[axis];
      to_at += (at - to_box.first[axis]) * to_strides[axis];
    }
    for (std::int64_t k = 0; k < length; k += run) {
      std::memcpy(target + (to_at + k * to_step) * bytes,
                  source + (from_at + k * from_step) * bytes, run * bytes);
    }
  } while (next_position(position, rows));
}

Array ChunkReader::read(const Box& box, const Decode& decode) {
  if (claimed_count(box.counts) == 0) reject("its shape {} has no elements", to_string(shape_));
  check_memory_for(claimed_count(box.counts) * sizeof(float));
  const Box grid = chunks_under(box, chunk_);
  constexpr std::int64_t most_chunks = 1 << 22;
  if (element_count(grid.counts) > most_chunks) {
    reject("reading it at once takes {} chunks, and the limit is {}", element_count(grid.counts),
           most_chunks);
  }
  std::erase_if(kept_, [&](const auto& entry) { return !has_position(grid, entry.first); });
  std::map<Shape, Block> earlier = std::exchange(kept_, {});
  std::int64_t room = physical_bytes() / 4;

  std::optional<Array> values;
  Shape position(chunk_.size());
  do {
    Shape index = grid.first;
    Box place{index, chunk_};
    for (std::size_t axis = 0; axis < index.size(); ++axis) {
      index[axis] += position[axis];
      place.first[axis] = index[axis] * chunk_[axis];
      place.counts[axis] = std::min(chunk_[axis], shape_[axis] - place.first[axis]);
    }
    auto found = earlier.extract(index);
    Block block = found ? std::move(found.mapped()) : decode(index);
    if (!values) values = zeros_like(block.values, box.counts);
    copy_overlap(block, place, *values, box);
    if (overlap_of(place, box).counts == place.counts) continue;
    room -= std::ssize(block.values.bytes());
    if (room >= 0) kept_.emplace(std::move(index), std::move(block));
  } while (next_position(position, grid.counts));
  return std::move(*values);
}

}  // namespace pinion::io
