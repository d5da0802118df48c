// Decompresses blocks of a known size, each through its format's library.
#pragma once

#include <cstdint>

#include "core/io/base/buffer.hpp"

namespace pinion::io {

enum class Compressor : std::uint8_t {
  blosc,
  lz4,   ///< A bare block, without a frame.
  lzma,  ///< In the container of xz.
  zlib,  ///< With the header of zlib or of gzip.
  zstd,
};

/// Throws an InputError if the block is damaged, or holds more than `limit` bytes.
Buffer decompress(Compressor compressor, std::string_view block, std::size_t limit);

}  // namespace pinion::io
