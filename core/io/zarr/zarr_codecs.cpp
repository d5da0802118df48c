#include "core/io/zarr/zarr_codecs.hpp"

#include <algorithm>
#include <boost/crc.hpp>
#include <cstring>
#include <numeric>

#include "core/io/base/decompression.hpp"
#include "core/io/base/npy.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

Buffer without_crc32c(Buffer bytes) {
  std::uint32_t stored = 0;
  if (bytes.size() < sizeof stored) reject("it is cut short");
  const std::size_t size = bytes.size() - sizeof stored;
  std::memcpy(&stored, bytes.data() + size, sizeof stored);
  boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> computed;
  computed.process_bytes(bytes.data(), size);
  if (computed.checksum() != stored) reject("it is damaged or cut short: its checksum is wrong");
  bytes.shrink_to(size);
  return bytes;
}

Buffer unshuffled(std::string_view shuffled, std::size_t width) {
  if (shuffled.size() % width != 0) reject("it is damaged or cut short");
  const std::size_t count = shuffled.size() / width;
  Buffer bytes(shuffled.size());
  for (std::size_t k = 0; k < count; ++k) {
    for (std::size_t at = 0; at < width; ++at)
      bytes.data()[k * width + at] = shuffled[at * count + k];
  }
  return bytes;
}

template <class T>
Buffer running_sums(Buffer bytes) {
  T sum{};
  for (std::size_t at = 0; at + sizeof sum <= bytes.size(); at += sizeof sum) {
    T difference{};
    std::memcpy(&difference, bytes.data() + at, sizeof difference);
    sum += difference;
    std::memcpy(bytes.data() + at, &sum, sizeof sum);
  }
  return bytes;
}

/// Returns the function that undoes the filter "delta" for one of NumPy's types.
std::function<Buffer(Buffer)> delta_decoder(const std::string& type) {
  if (type == "<f4") return running_sums<float>;
  if (type == "<f8") return running_sums<double>;
  // Signed integers wrap around as unsigned ones do.
  if (type == "|i1" || type == "|u1") return running_sums<std::uint8_t>;
  if (type == "<i2" || type == "<u2") return running_sums<std::uint16_t>;
  if (type == "<i4" || type == "<u4") return running_sums<std::uint32_t>;
  if (type == "<i8" || type == "<u8") return running_sums<std::uint64_t>;
  reject("its codec 'delta' has the type '{}', which is not read", type);
}

/// Whether a filter's settings have it store another type than it is given.
bool changes_type(const nlohmann::json& settings) {
  const nlohmann::json stored = settings.value("astype", nlohmann::json());
  return !stored.is_null() && stored != settings.value("dtype", nlohmann::json());
}

}  // namespace

ZarrDecoder::ZarrDecoder(const std::vector<ZarrCodec>& codecs, const ZarrType& type,
                         const Shape& chunk)
    : type_(type), chunk_(chunk), axes_(chunk.size()) {
  with_context("a chunk", [&] { check_memory_for(claimed_count(chunk) * sizeof(double)); });
  size_ = element_count(chunk) * type.bytes;
  std::iota(axes_.begin(), axes_.end(), 0);
  bool has_bytes = false;
  for (const ZarrCodec& codec : codecs) {
    if (codec.name == "transpose") {
      if (!steps_.empty()) reject("it is transposed after a filter, which is not read");
      transpose(zarr_lengths(codec.settings.at("order"), 0));
    } else if (codec.name == "bytes") {
      has_bytes = true;
      is_big_endian_ = codec.settings.value("endian", nlohmann::json()) == "big";
      if (is_big_endian_ && !steps_.empty())
        reject("it is big-endian after a filter, which is not read");
    } else if (Step step = step_for(codec)) {
      steps_.insert(steps_.begin(), std::move(step));
    }
  }
  if (!has_bytes) reject("its metadata are damaged: the codec 'bytes' is absent");
}

void ZarrDecoder::transpose(const Shape& order) {
  if (!std::ranges::is_permutation(order, axes_))
    reject("its metadata are damaged: {} is not an order of its axes", to_string(order));
  const Shape before = axes_;
  for (std::size_t k = 0; k < order.size(); ++k) axes_[k] = before[order[k]];
}

ZarrDecoder::Step ZarrDecoder::step_for(const ZarrCodec& codec) const {
  const std::map<std::string, Compressor> compressors{
      {"blosc", Compressor::blosc}, {"gzip", Compressor::zlib}, {"lz4", Compressor::lz4},
      {"lzma", Compressor::lzma},   {"zlib", Compressor::zlib}, {"zstd", Compressor::zstd}};
  if (const auto found = compressors.find(codec.name); found != compressors.end()) {
    return [compressor = found->second, limit = size_limit()](const Buffer& bytes) {
      // numcodecs puts the decoded size before a block of LZ4.
      const std::size_t skipped = compressor == Compressor::lz4 ? 4 : 0;
      return decompress(compressor, bytes.view().substr(std::min(skipped, bytes.size())), limit);
    };
  }
  if (codec.name == "crc32c" && codec.settings.value("location", nlohmann::json()) != "start")
    return without_crc32c;
  if (codec.name == "shuffle") {
    const nlohmann::json given = codec.settings.value("elementsize", nlohmann::json());
    const std::size_t width = given.is_number_unsigned() ? given.get<std::size_t>() : type_.bytes;
    if (width <= 1) return {};
    return [width](const Buffer& bytes) { return unshuffled(bytes.view(), width); };
  }
  if (changes_type(codec.settings))
    reject("its codec '{}' changes the type of the numbers, which is not read", codec.name);
  if (codec.name == "delta") {
    // In format 3 the type may be named as in "int32", and is that of the array.
    const std::string given = codec.settings.value("dtype", type_.name);
    const char order = type_.bytes == 1 ? '|' : '<';
    const bool is_code = given.find_first_of("<>|") == 0;
    return delta_decoder(is_code ? given : fmt::format("{}{}{}", order, type_.kind, type_.bytes));
  }
  // These round the numbers as they are saved, and leave nothing to undo.
  if (codec.name == "bitround" || codec.name == "quantize") return {};
  reject("its codec '{}' is not read; save it with zstd, blosc or gzip, and no other", codec.name);
}

Block ZarrDecoder::decode(Buffer bytes) const {
  for (const Step& step : steps_) bytes = step(std::move(bytes));
  if (bytes.size() != size_)
    reject("it is damaged or cut short: it has {} bytes, and should have {}", bytes.size(), size_);
  Shape stored;
  for (const std::int64_t axis : axes_) stored.push_back(chunk_[axis]);
  const std::string type =
      fmt::format("{}{}{}", is_big_endian_ ? '>' : '<', type_.kind, type_.bytes);
  Block block{decode_npy_data({type, false, stored}, bytes.view()), Shape(stored.size())};
  const Shape strides = strides_in_c_order(stored);
  for (std::size_t k = 0; k < stored.size(); ++k) block.strides[axes_[k]] = strides[k];
  return block;
}

}  // namespace pinion::io
