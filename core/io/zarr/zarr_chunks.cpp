#include "core/io/zarr/zarr_chunks.hpp"

#include <algorithm>

#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {

ZarrChunks::ZarrChunks(std::filesystem::path folder, const ZarrMetadata& metadata)
    : folder_(std::move(folder)), metadata_(metadata), chunk_(metadata.chunk) {
  if (metadata.type.kind == 0) {
    reject("its elements have the type '{}'; save booleans, integers, or real or complex floats",
           metadata.type.name);
  }
  fill_ = zarr_fill(metadata.fill_value, metadata.type);
  const std::vector<ZarrCodec>& codecs = metadata.codecs;
  with_zarr_json([&] {
    if (codecs.size() == 1 && codecs[0].name == "sharding_indexed") {
      use_shards(codecs[0].settings);
    } else {
      decoder_.emplace(codecs, metadata.type, chunk_);
    }
  });
  reader_.emplace(metadata.shape, chunk_);
}

void ZarrChunks::use_shards(const nlohmann::json& settings) {
  const Shape& shard = metadata_.chunk;
  chunk_ = zarr_lengths(settings.at("chunk_shape"), 1);
  Shape counts;
  for (std::size_t axis = 0; axis < std::min(chunk_.size(), shard.size()); ++axis) {
    if (shard[axis] % chunk_[axis] == 0) counts.push_back(shard[axis] / chunk_[axis]);
  }
  if (counts.size() != shard.size() || counts.size() != chunk_.size()) {
    reject("its metadata are damaged: chunks of {} do not divide shards of {}", to_string(chunk_),
           to_string(shard));
  }
  decoder_.emplace(zarr_codecs(settings.at("codecs")), metadata_.type, chunk_);

  const std::vector<ZarrCodec> index_codecs = zarr_codecs(settings.at("index_codecs"));
  ZarrDecoder index_decoder(index_codecs, {'u', 8}, joined(counts, {2}));
  std::uint64_t index_bytes = 16 * element_count(counts);
  for (const ZarrCodec& codec : index_codecs) {
    if (codec.name != "bytes" && codec.name != "crc32c")
      reject("the index of its shards has the codec '{}', which is not read", codec.name);
    if (codec.name == "crc32c") index_bytes += 4;
  }
  sharding_ = {counts, std::move(index_decoder), index_bytes,
               settings.value("index_location", "end") == "start"};
}

Array ZarrChunks::read(const Box& box) {
  return reader_->read(box, [&](const Shape& index) { return decode(index); });
}

Block ZarrChunks::decode(const Shape& index) {
  Shape file = index;
  for (std::size_t axis = 0; sharding_ && axis < file.size(); ++axis)
    file[axis] /= sharding_->counts[axis];
  const std::string key = metadata_.key_of(file);
  return with_context((sharding_ ? "the shard " : "the chunk ") + key, [&] {
    std::optional<Buffer> bytes = read_encoded(key, index);
    return bytes ? decoder_->decode(std::move(*bytes)) : Block{fill_, Shape(index.size())};
  });
}

std::optional<Buffer> ZarrChunks::read_encoded(const std::string& key, const Shape& index) {
  // A broken link, or a folder that may not be read, is an error and not a chunk of fill values.
  std::error_code error;
  if (std::filesystem::symlink_status(folder_ / key, error).type() ==
      std::filesystem::file_type::not_found)
    return std::nullopt;
  const InputFile file(folder_ / key);
  std::uint64_t offset = 0;
  std::uint64_t size = file.size();
  if (sharding_) {
    std::size_t entry = 0;
    for (std::size_t axis = 0; axis < index.size(); ++axis)
      entry = entry * sharding_->counts[axis] + index[axis] % sharding_->counts[axis];
    const Array& places = index_of(key, file);
    // An absent chunk has the largest integer for both numbers, which rounds up as a double.
    if (places[2 * entry] == 0x1p64 && places[2 * entry + 1] == 0x1p64) return std::nullopt;
    offset = static_cast<std::uint64_t>(std::min(places[2 * entry], 0x1p62));
    size = static_cast<std::uint64_t>(std::min(places[2 * entry + 1], 0x1p62));
  }
  if (size > decoder_->size_limit())
    reject("it is damaged: {} bytes are too many for the shape {}", size, to_string(chunk_));
  return file.read(offset, size);
}

const Array& ZarrChunks::index_of(const std::string& key, const InputFile& shard) {
  const FileVersion version = version_of_file(folder_ / key);
  if (const auto found = indices_.find(key);
      found != indices_.end() && found->second.first == version)
    return found->second.second;
  constexpr std::uint64_t most_kept_bytes = 256 << 20;
  const std::uint64_t size = sharding_->index_bytes;
  if (indices_.size() * size > most_kept_bytes) indices_.clear();
  shard.expect(0, size);
  Buffer bytes = shard.read(sharding_->has_index_first ? 0 : shard.size() - size, size);
  return (indices_[key] = {version, sharding_->index_decoder.decode(std::move(bytes)).values})
      .second;
}

}  // namespace pinion::io
