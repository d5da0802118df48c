// Reads what the JSON files of a Zarr array say, in one form for formats 2 and 3.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <pinion/array.hpp>

namespace pinion::io {

/// Parses a file of metadata. It accepts the bare NaN and Infinity that Python writes, as strings.
nlohmann::json read_zarr_json(const std::filesystem::path& path);

/// Returns a list of lengths, each of which must be `least` or more.
Shape zarr_lengths(const nlohmann::json& list, std::int64_t least);

struct ZarrType {
  /// NumPy's letter for the kind: b, i, u, f or c. It is 0 if the elements are not numbers.
  char kind = 0;
  std::size_t bytes = 0;
  /// The type as the file names it.
  std::string name{};
  /// For dates and durations, the CF units in which their integers count.
  std::string time_units{};
};

/// A step by which a chunk was encoded. It has its name in format 3, without "numcodecs.".
struct ZarrCodec {
  std::string name;
  nlohmann::json settings;
};

std::vector<ZarrCodec> zarr_codecs(const nlohmann::json& list);

struct ZarrMetadata {
  /// Reads the metadata of the array in a folder. Throws an InputError if they are damaged.
  explicit ZarrMetadata(const std::filesystem::path& folder);

  /// Returns the path of a chunk's file, relative to the folder.
  std::string key_of(const Shape& index) const;

  int format;
  Shape shape;
  Shape chunk;
  ZarrType type;
  /// These are in the order of encoding.
  std::vector<ZarrCodec> codecs;
  nlohmann::json fill_value;
  nlohmann::json attributes = nlohmann::json::object();
  std::vector<std::string> dimensions;

 private:
  void read_format_2(const nlohmann::json& json);
  void read_format_3(const nlohmann::json& json);

  std::string separator_;
  bool has_key_prefix_ = false;
};

/// Returns a fill value as an array without axes, of the type that the array's chunks decode to.
Array zarr_fill(const nlohmann::json& value, const ZarrType& type);

/// Runs `work`, and reports JSON that lacks a member, or has one of a wrong type, as an InputError.
template <class Work>
auto with_zarr_json(const Work& work) {
  try {
    return work();
  } catch (const nlohmann::json::exception& error) {
    const std::string_view what = error.what();
    throw InputError("its metadata are damaged:" +
                     std::string(what.substr(what.find(']') + 1, 200)));
  }
}

}  // namespace pinion::io
