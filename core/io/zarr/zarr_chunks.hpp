// Finds the chunks of a Zarr array, in files of their own or in shards.
#pragma once

#include "core/io/base/input_file.hpp"
#include "core/io/zarr/zarr_codecs.hpp"

namespace pinion::io {

class ZarrChunks {
 public:
  /// Throws an InputError if the array's type or codecs cannot be read. `metadata` must outlive
  /// this.
  ZarrChunks(std::filesystem::path folder, const ZarrMetadata& metadata);

  Array read(const Box& box);

 private:
  struct Sharding {
    /// The number of chunks along each axis of a shard.
    Shape counts;
    ZarrDecoder index_decoder;
    std::uint64_t index_bytes;
    bool has_index_first;
  };

  void use_shards(const nlohmann::json& settings);
  Block decode(const Shape& index);
  /// Returns nothing for a chunk that was never written.
  std::optional<Buffer> read_encoded(const std::string& key, const Shape& index);
  /// Returns the offset and the size of each chunk in a shard.
  const Array& index_of(const std::string& key, const InputFile& shard);

  std::filesystem::path folder_;
  const ZarrMetadata& metadata_;
  /// The shape of the unit of decoding, which in a sharded array is smaller than a file.
  Shape chunk_;
  Array fill_;
  std::optional<Sharding> sharding_;
  std::optional<ZarrDecoder> decoder_;
  std::optional<ChunkReader> reader_;
  /// The indices of recent shards, each with the version of its file.
  std::map<std::string, std::pair<FileVersion, Array>> indices_;
};

}  // namespace pinion::io
