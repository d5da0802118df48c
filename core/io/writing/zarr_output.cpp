// Writes a Zarr store of format 3: a group with an array for each variable.
#include <zstd.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/io/base/npy.hpp"
#include "core/io/writing/atomic_folder.hpp"
#include "core/io/writing/cf_file.hpp"
#include "core/io/writing/shared_file.hpp"
#include "core/io/zarr/zarr_reader.hpp"
#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"

namespace pinion::io::writing {
namespace {

using ZarrJson = nlohmann::ordered_json;

ZarrJson zarr_attributes(const AttributeList& attributes) {
  ZarrJson object = ZarrJson::object();
  for (const auto& attribute : attributes)
    std::visit([&](const auto& value) { object[attribute.first] = value; }, attribute.second);
  return object;
}

std::string zarr_text(const ZarrJson& json) {
  return json.dump(2, ' ', true, ZarrJson::error_handler_t::replace) + '\n';
}

/// Writes the chunks of one array. Small frames share a chunk, and large ones are split.
class ChunkWriter {
 public:
  ChunkWriter(AtomicFolder& store, std::string name, ArraySpec spec)
      : store_(store), name_(std::move(name)), spec_(std::move(spec)) {}

  void write(const ByteSource& bytes) {
    for (std::int64_t offset = 0; offset < bytes.size(); offset += frame_bytes_) {
      ++frames_;
      if (frames_per_chunk_ == 1) {
        write_split(bytes.slice(offset, frame_bytes_));
        continue;
      }
      pending_ += as_text(bytes.part(offset, frame_bytes_, buffer_));
      if (frames_ % frames_per_chunk_ == 0) write_pending();
    }
  }

  /// Writes the last chunk, and returns the array's metadata.
  ZarrJson finish(const CfVariable& variable) {
    frames_per_chunk_ = std::min(frames_per_chunk_, frames_);
    if (!pending_.empty()) write_pending();
    constexpr std::array types{"float32", "float64", "complex64", "complex128", "int64"};
    const std::array<ZarrJson, 5> fills{"NaN", "NaN", ZarrJson::array({"NaN", "NaN"}),
                                        ZarrJson::array({"NaN", "NaN"}), -1};
    const auto numeric = static_cast<std::size_t>(spec_.numeric);
    ZarrJson codecs = ZarrJson::array({configured("bytes", {{"endian", "little"}})});
    if (spec_.compression > 0)
      codecs.push_back(configured("zstd", {{"level", spec_.compression}, {"checksum", false}}));
    return {{"zarr_format", 3},
            {"node_type", "array"},
            {"shape", with_time(frames_, spec_.shape)},
            {"data_type", types.at(numeric)},
            {"chunk_grid",
             configured("regular", {{"chunk_shape", with_time(frames_per_chunk_, chunk_)}})},
            {"chunk_key_encoding", configured("default", {{"separator", "/"}})},
            {"fill_value", fills.at(numeric)},
            {"codecs", codecs},
            {"dimension_names", variable.dimensions},
            {"attributes", zarr_attributes(variable.attributes)}};
  }

 private:
  static ZarrJson configured(const char* name, const ZarrJson& configuration) {
    return {{"name", name}, {"configuration", configuration}};
  }

  Shape with_time(std::int64_t time, const Shape& rest) const {
    return spec_.is_series ? joined({time}, rest) : rest;
  }

  void write_pending() {
    pending_.resize(frames_per_chunk_ * frame_bytes_);
    write_chunk(Shape(chunk_.size()), pending_);
    pending_.clear();
  }

  void write_split(const ByteSource& frame) {
    Shape counts;
    for (std::size_t k = 0; k < chunk_.size(); ++k)
      counts.push_back(ceil_div(spec_.shape[k], chunk_[k]));
    Shape position(counts.size());
    std::int64_t offset = 0;
    do {
      std::int64_t bytes = bytes_of(spec_.numeric);
      for (std::size_t k = 0; k < chunk_.size(); ++k)
        bytes *= std::min(chunk_[k], spec_.shape[k] - position[k] * chunk_[k]);
      // A chunk at the array's edge is stored at full size too.
      std::string chunk(as_text(frame.part(offset, bytes, buffer_)));
      chunk.resize(element_count(chunk_) * bytes_of(spec_.numeric));
      write_chunk(position, chunk);
      offset += bytes;
    } while (next_position(position, counts));
  }

  void write_chunk(const Shape& position, std::string_view bytes) {
    std::string key = name_ + "/c";
    for (const std::int64_t index : with_time((frames_ - 1) / frames_per_chunk_, position))
      key += fmt::format("/{}", index);
    if (spec_.compression == 0) return store_.write(key, bytes);
    std::string packed(ZSTD_compressBound(bytes.size()), '\0');
    const std::size_t size =
        ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), spec_.compression);
    if (ZSTD_isError(size) != 0)
      throw Error(fmt::format("cannot compress {}: {}", name_, ZSTD_getErrorName(size)));
    store_.write(key, {packed.data(), size});
  }

  AtomicFolder& store_;
  std::string name_;
  ArraySpec spec_;
  std::int64_t frame_bytes_ = spec_.frame_bytes();
  Shape chunk_ = spec_.chunk(4 << 20);
  std::int64_t frames_per_chunk_ =
      spec_.is_series ? std::max<std::int64_t>((1 << 20) / frame_bytes_, 1) : 1;
  std::int64_t frames_ = 0;
  std::string pending_;
  std::vector<std::byte> buffer_;
};

/// Whether an entry of a store's folder is part of the store, and no file that a user put there.
bool belongs_to_store(const std::filesystem::path& entry) {
  constexpr std::array names{"zarr.json", ".zgroup",    ".zarray",
                             ".zattrs",   ".zmetadata", ".DS_Store"};
  const std::string name = entry.filename();
  const bool is_chunk =
      name == "c" || (name.find_first_not_of("0123456789.") == std::string::npos &&
                      std::filesystem::exists(entry.parent_path() / ".zarray"));
  return is_chunk || std::ranges::count(names, name) > 0 || is_zarr(entry);
}

void check_is_replaceable(const std::filesystem::path& path) {
  const auto refuse = [&](const std::string& cause) {
    reject("cannot write {}: {}; ask for another name, or move it away", path.string(), cause);
  };
  std::error_code error;
  if (!std::filesystem::exists(path, error)) return;
  if (!std::filesystem::is_directory(path, error))
    refuse("it is a file, and a Zarr store is a folder");
  const std::filesystem::directory_iterator entries(path, error);
  if (error) refuse(error.message());
  const bool is_store = is_zarr(path);
  for (const std::filesystem::path& entry : entries) {
    if (!is_store) refuse("it is a folder with other data, and no Zarr store");
    if (!belongs_to_store(entry))
      refuse(fmt::format("it has {}, which is no part of a Zarr store", entry.filename().string()));
  }
}

class ZarrStore final : public CfFile {
 public:
  using CfFile::CfFile;

 private:
  void write_array(const std::string& name, const ArraySpec& spec,
                   const ByteSource& bytes) override {
    writers_.try_emplace(name, folder_, name, spec).first->second.write(bytes);
  }

  void remove_array(const std::string& name) override {
    writers_.erase(name);
    folder_.remove(name);
  }

  void publish(const Layout& /*layout*/, const std::vector<CfVariable>& variables,
               const AttributeList& attributes, Durability durability) override {
    ZarrJson arrays = ZarrJson::object();
    for (const CfVariable& variable : variables) {
      const ZarrJson& array = arrays[variable.name] = writers_.at(variable.name).finish(variable);
      folder_.write(variable.name + "/zarr.json", zarr_text(array));
    }
    const ZarrJson consolidated{
        {"kind", "inline"}, {"must_understand", false}, {"metadata", arrays}};
    folder_.write("zarr.json", zarr_text({{"zarr_format", 3},
                                          {"node_type", "group"},
                                          {"attributes", zarr_attributes(attributes)},
                                          {"consolidated_metadata", consolidated}}));
    check_is_replaceable(target().destination.path);
    folder_.commit(durability);
  }

  AtomicFolder folder_{target().destination.path};
  std::map<std::string, ChunkWriter> writers_;
};

}  // namespace

std::unique_ptr<SharedFile> make_zarr_store(Target target) {
  return std::make_unique<ZarrStore>(std::move(target));
}

void check_zarr_path(const std::filesystem::path& path) {
  check_is_replaceable(path);
  const AtomicFolder trial(path);
}

}  // namespace pinion::io::writing
