// HDF5 files. Objects go by their paths, and "/" is the file itself.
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

/// For a program that owns its process, before any other call. The library's cleaning up at exit
/// crashes on a file that it could not close, as past a limit on the size of files.
void skip_hdf5_cleanup();

/// Each failure is an InputError.
class Hdf5Reader {
 public:
  explicit Hdf5Reader(const std::filesystem::path& path);
  ~Hdf5Reader();
  Hdf5Reader(const Hdf5Reader&) = delete;
  Hdf5Reader& operator=(const Hdf5Reader&) = delete;

  std::vector<std::string> datasets() const;
  /// The path of the dataset that a user has named, or of the only one.
  std::string find_dataset(const std::string& name) const;

  Shape shape_of(const std::string& dataset) const;
  bool holds_bytes(const std::string& dataset) const;
  /// All of it, or what lies at one position of its first axis.
  Array read(const std::string& dataset, std::optional<std::int64_t> frame = {}) const;
  Array read_band(const std::string& dataset, Band band) const;

  std::vector<std::string> attributes(const std::string& object) const;
  std::int64_t number(const std::string& object, const std::string& attribute) const;
  std::string text(const std::string& object, const std::string& attribute) const;

 private:
  /// The band, or else all, as an array of that shape.
  Array read(const std::string& dataset, std::optional<Band> band, const Shape& shape) const;

  std::int64_t file_;
};

/// Writes into the draft of a file, in a form whose metadata has checksums.
class Hdf5Writer {
 public:
  /// With `adds`, it starts from a copy of the file that is there, if that is HDF5.
  Hdf5Writer(std::filesystem::path path, bool adds);
  ~Hdf5Writer();
  Hdf5Writer(const Hdf5Writer&) = delete;
  Hdf5Writer& operator=(const Hdf5Writer&) = delete;

  void add_group(const std::string& name);
  /// The view must hold floats.
  void write(const std::string& dataset, const ConstView& values);
  /// Writes a band of a dataset of this shape, which the band at 0 creates.
  void write_band(const std::string& dataset, const Shape& shape, Band band,
                  const ConstView& values);
  /// Adds a frame along the first axis of a dataset, which frame 0 creates.
  void append(const std::string& dataset, std::int64_t frame, const ConstView& values);

  void set(const std::string& object, const std::string& attribute, std::int64_t number);
  void set(const std::string& object, const std::string& attribute, const std::string& text);

  /// Returns the file, for the caller to commit.
  AtomicFile& finish();

 private:
  template <class Work>
  void attempt(const Work& work);
  void set(const std::string& object, const std::string& attribute, std::int64_t type,
           const void* value);
  void divert();

  std::filesystem::path path_;
  AtomicFile draft_{path_};
  std::int64_t file_ = -1;
  /// They stay open, since closing one writes what it has cached, and could not report a failure.
  std::map<std::string, std::int64_t> datasets_;
  std::string failure_;
};

}  // namespace pinion::io
