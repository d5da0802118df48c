// Reads HDF5 files. Objects are named by their paths, and "/" is the file itself.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <pinion/array.hpp>
#include <string>
#include <vector>

#include "core/fields/box.hpp"
#include "core/io/base/attribute.hpp"

namespace pinion::io {

bool is_hdf5(const std::filesystem::path& path);

/// The dimension scales that are attached to each axis of each dataset.
using Hdf5Scales = std::map<std::pair<std::string, std::size_t>, std::vector<std::string>>;

/// Reads the datasets and attributes of one file, as they are stored. Every failure is an
/// InputError.
class Hdf5Reader {
 public:
  explicit Hdf5Reader(const std::filesystem::path& path);
  ~Hdf5Reader();
  Hdf5Reader(const Hdf5Reader&) = delete;
  Hdf5Reader& operator=(const Hdf5Reader&) = delete;

  std::vector<std::string> datasets() const;

  Shape shape_of(const std::string& dataset) const;
  StoredType type_of(const std::string& dataset) const;
  /// Refuses a virtual dataset if one of its sources is gone. The library would give zeros there.
  void check_sources(const std::string& dataset) const { check_sources(dataset, 0); }
  Hdf5Scales scales() const;
  /// While the result exists, the chunks that one position of the first axis needs stay in memory,
  /// so that reading the next position does not decompress them again.
  std::shared_ptr<void> cache_chunks(const std::string& dataset) const;
  Array read(const std::string& dataset) const;
  /// Reads `counts` positions from `first` on, along each axis.
  Array read(const std::string& dataset, const Shape& first, const Shape& counts) const;
  Array read_band(const std::string& dataset, Band band) const;

  std::vector<std::string> attributes(const std::string& object) const;
  bool has_attribute(const std::string& object, const std::string& attribute) const;
  std::int64_t number(const std::string& object, const std::string& attribute) const;
  std::optional<Attribute> attribute(const std::string& object, const std::string& name) const;
  std::string text(const std::string& object, const std::string& attribute) const;

 private:
  std::int64_t open_dataset(const std::string& dataset) const;
  std::int64_t open_attribute(const std::string& object, const std::string& attribute) const;
  void check_sources(const std::string& dataset, int depth) const;

  std::int64_t file_;
};

}  // namespace pinion::io
