// Assembles a box of an array from the blocks in which a file stores it.
#pragma once

#include <functional>
#include <map>

#include "core/io/variables/variable.hpp"

namespace pinion::io {

/// Some of an array's values, in any order. The one at a position, counted from the block's corner,
/// is `values[start + position · strides]`.
struct Block {
  Array values;
  Shape strides{};
  std::int64_t start = 0;
};

/// Returns the strides of an array in C order, in elements.
Shape strides_in_c_order(const Shape& shape);

/// Returns the number of elements in a shape that a header claims, which could overflow an integer.
double claimed_count(const Shape& shape);

/// Returns zeros with the type of number that `model` has. Throws if they would not fit in memory.
Array zeros_like(const Array& model, const Shape& shape);

/// Copies the values that two boxes share, from a block that fills the first to an array that fills
/// the second. Both must have the same type of number.
void copy_overlap(const Block& from, const Box& from_box, Array& to, const Box& to_box);

/// Reads boxes of an array that is stored in chunks of one shape. The chunks that a box takes only
/// in part are kept for the next box, so that reading frame after frame decodes each chunk once.
class ChunkReader {
 public:
  /// Decodes the chunk at a position in the grid of chunks.
  using Decode = std::function<Block(const Shape& index)>;

  ChunkReader(Shape shape, Shape chunk) : shape_(std::move(shape)), chunk_(std::move(chunk)) {}

  Array read(const Box& box, const Decode& decode);

 private:
  Shape shape_;
  Shape chunk_;
  std::map<Shape, Block> kept_;
};

}  // namespace pinion::io
