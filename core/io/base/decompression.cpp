#include "core/io/base/decompression.hpp"

#include <blosc.h>
#include <lz4.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <optional>

#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

/// The number of bytes that a block gave, or nothing after a failure.
using Decompressed = std::optional<std::size_t>;

int at_most_int(std::size_t size) { return static_cast<int>(std::min<std::size_t>(size, INT_MAX)); }

Decompressed from_blosc(std::string_view block, Buffer& into) {
  std::size_t size = 0;
  if (blosc_cbuffer_validate(block.data(), block.size(), &size) != 0 || size > into.size())
    return std::nullopt;
  const int count = blosc_decompress_ctx(block.data(), into.data(), size, 1);
  return count < 0 ? Decompressed() : count;
}

Decompressed from_lz4(std::string_view block, Buffer& into) {
  const int count = LZ4_decompress_safe(block.data(), into.data(), at_most_int(block.size()),
                                        at_most_int(into.size()));
  return count < 0 ? Decompressed() : count;
}

Decompressed from_lzma(std::string_view block, Buffer& into) {
  std::uint64_t memory_limit = 1 << 30;
  std::size_t taken = 0;
  std::size_t count = 0;
  const lzma_ret status = lzma_stream_buffer_decode(
      &memory_limit, 0, nullptr, reinterpret_cast<const std::uint8_t*>(block.data()), &taken,
      block.size(), reinterpret_cast<std::uint8_t*>(into.data()), &count, into.size());
  return status == LZMA_OK ? count : Decompressed();
}

Decompressed from_zlib(std::string_view block, Buffer& into) {
  constexpr int with_either_header = MAX_WBITS + 32;
  z_stream stream{};
  int status = inflateInit2(&stream, with_either_header);
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(block.data()));
  stream.next_out = reinterpret_cast<Bytef*>(into.data());
  while (status == Z_OK) {
    stream.avail_in = at_most_int(block.size() - stream.total_in);
    stream.avail_out = at_most_int(into.size() - stream.total_out);
    status = inflate(&stream, Z_NO_FLUSH);
  }
  inflateEnd(&stream);
  return status == Z_STREAM_END ? stream.total_out : Decompressed();
}

Decompressed from_zstd(std::string_view block, Buffer& into) {
  const std::size_t count = ZSTD_decompress(into.data(), into.size(), block.data(), block.size());
  return ZSTD_isError(count) != 0 ? Decompressed() : count;
}

}  // namespace

Buffer decompress(Compressor compressor, std::string_view block, std::size_t limit) {
  // These are in the order of the enumeration.
  constexpr std::array methods{std::pair("Blosc", &from_blosc), std::pair("LZ4", &from_lz4),
                               std::pair("LZMA", &from_lzma), std::pair("zlib", &from_zlib),
                               std::pair("Zstandard", &from_zstd)};
  const auto& [name, method] = methods.at(static_cast<std::size_t>(compressor));
  Buffer bytes(limit);
  const Decompressed count = method(block, bytes);
  if (!count) reject("its {} data are damaged, cut short, or longer than declared", name);
  bytes.shrink_to(*count);
  return bytes;
}

}  // namespace pinion::io
