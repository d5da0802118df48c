// Reads and writes HDF5 files. Objects are named by their paths, and "/" is the file itself.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <pinion/view.hpp>
#include <string>
#include <vector>

#include "core/fields/bands.hpp"
#include "core/support/files.hpp"

namespace pinion::io {

bool is_hdf5(const std::filesystem::path& path);

/// Reads the datasets and attributes of one file. Every failure is an InputError.
class Hdf5Reader {
 public:
  explicit Hdf5Reader(const std::filesystem::path& path);
  ~Hdf5Reader();
  Hdf5Reader(const Hdf5Reader&) = delete;
  Hdf5Reader& operator=(const Hdf5Reader&) = delete;

  std::vector<std::string> datasets() const;
  /// Returns the path of the dataset that a user has named, or of the only one if `name` is empty.
  std::string find_dataset(const std::string& name) const;

  Shape shape_of(const std::string& dataset) const;
  bool holds_bytes(const std::string& dataset) const;
  /// Reads a whole dataset, or only the position `frame` of its first axis.
  Array read(const std::string& dataset, std::optional<std::int64_t> frame = {}) const;
  Array read_band(const std::string& dataset, Band band) const;

  std::vector<std::string> attributes(const std::string& object) const;
  std::int64_t number(const std::string& object, const std::string& attribute) const;
  std::string text(const std::string& object, const std::string& attribute) const;

 private:
  /// Reads a band of a dataset, or without one the whole, as an array of the given shape.
  Array read(const std::string& dataset, std::optional<Band> band, const Shape& shape) const;

  std::int64_t file_;
};

/// Writes an HDF5 file under a temporary name, in a format version whose metadata has checksums.
class Hdf5Writer {
 public:
  /// With `keeps_existing`, the writer starts from a copy of the file at `path`, if that is HDF5.
  Hdf5Writer(std::filesystem::path path, bool keeps_existing);
  ~Hdf5Writer();
  Hdf5Writer(const Hdf5Writer&) = delete;
  Hdf5Writer& operator=(const Hdf5Writer&) = delete;

  void add_group(const std::string& name);
  /// Writes a whole dataset. The view must hold floats.
  void write(const std::string& dataset, const ConstView& values);
  /// Writes a band of rows of a dataset of this shape. The band at row 0 creates the dataset.
  void write_band(const std::string& dataset, const Shape& shape, Band band,
                  const ConstView& values);
  /// Adds a frame along the first axis of a dataset. Frame 0 creates the dataset.
  void append(const std::string& dataset, std::int64_t frame, const ConstView& values);

  void set(const std::string& object, const std::string& attribute, std::int64_t number);
  void set(const std::string& object, const std::string& attribute, const std::string& text);

  /// Closes the HDF5 file, and returns it for the caller to commit.
  AtomicFile& finish();

 private:
  template <class Work>
  void attempt(const Work& work);
  void set(const std::string& object, const std::string& attribute, std::int64_t type,
           const void* value);
  void divert_to_memory();

  std::filesystem::path path_;
  AtomicFile temporary_{path_};
  std::int64_t file_ = -1;
  /// The open datasets, by path. They stay open until `finish`, because closing one writes its
  /// cached data at a point where a failure could not be reported.
  std::map<std::string, std::int64_t> datasets_;
  std::string failure_;
};

}  // namespace pinion::io
