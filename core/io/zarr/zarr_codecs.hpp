// Undoes the codecs by which a Zarr chunk was encoded.
#pragma once

#include <functional>

#include "core/io/base/buffer.hpp"
#include "core/io/variables/chunks.hpp"
#include "core/io/zarr/zarr_metadata.hpp"

namespace pinion::io {

class ZarrDecoder {
 public:
  /// Throws an InputError that names any codec which it cannot undo.
  ZarrDecoder(const std::vector<ZarrCodec>& codecs, const ZarrType& type, const Shape& chunk);

  /// Returns the most bytes that a chunk may have at any stage of decoding.
  std::size_t size_limit() const { return size_ + size_ / 2 + (1 << 16); }
  Block decode(Buffer bytes) const;

 private:
  using Step = std::function<Buffer(Buffer)>;

  void transpose(const Shape& order);
  Step step_for(const ZarrCodec& codec) const;

  ZarrType type_;
  Shape chunk_;
  /// The size of a decoded chunk.
  std::size_t size_;
  /// The chunk's axes in the order in which they are stored.
  Shape axes_;
  bool is_big_endian_ = false;
  /// These are in the order of decoding.
  std::vector<Step> steps_;
};

}  // namespace pinion::io
