// Writes HDF5 files. Objects are named by their paths, and "/" is the file itself.
#pragma once

#include <filesystem>
#include <map>
#include <pinion/view.hpp>
#include <set>
#include <string>

#include "core/fields/bands.hpp"
#include "core/support/files.hpp"

namespace pinion::io {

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
  /// Closes the file and puts it in place. If another process has changed the file meanwhile, its
  /// datasets are kept.
  void commit(Durability durability);

 private:
  template <class Work>
  void attempt(const Work& work);
  void set(const std::string& object, const std::string& attribute, std::int64_t type,
           const void* value);
  void divert_to_memory();
  void copy_datasets_from(const Hdf5Writer& other);

  std::filesystem::path path_;
  /// The version of the file at `path_` from which the writer started.
  FileVersion original_ = version_of_file(path_);
  AtomicFile temporary_{path_};
  std::int64_t file_ = -1;
  /// The open datasets, by path. They stay open until `finish`, because closing one writes its
  /// cached data at a point where a failure could not be reported.
  std::map<std::string, std::int64_t> datasets_;
  std::set<std::string> written_;
  std::string failure_;
};

}  // namespace pinion::io
