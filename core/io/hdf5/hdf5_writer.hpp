// Writes HDF5 files. Objects are named by their paths, and "/" is the file itself.
#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "core/fields/byte_source.hpp"
#include "core/io/hdf5/array_spec.hpp"
#include "core/support/files.hpp"

namespace pinion::io {

/// Writes an HDF5 file under a temporary name, in a format version whose metadata has checksums.
class Hdf5Writer {
 public:
  enum Mode : std::uint8_t {
    new_file,
    /// The writer starts from a copy of the file at the path, if that is HDF5.
    add_to_file,
    /// A new file that keeps NetCDF-4's rules for the order of objects and for named types.
    new_netcdf_file,
  };

  /// How a text attribute is stored. NetCDF and VTK expect a fixed length, but h5py gives a `str`
  /// only for a variable one.
  enum TextLength : std::uint8_t { fixed, variable };

  Hdf5Writer(std::filesystem::path path, Mode mode);
  ~Hdf5Writer();
  Hdf5Writer(const Hdf5Writer&) = delete;
  Hdf5Writer& operator=(const Hdf5Writer&) = delete;

  void add_group(const std::string& name);
  /// Writes a whole dataset, or adds whole frames to a series. The first call for a dataset
  /// replaces any that the file had under that name. Bytes that are not in memory must be one
  /// frame.
  void write(const std::string& dataset, const ArraySpec& spec, const ByteSource& bytes);
  /// Writes a whole dataset. The view must hold floats.
  void write(const std::string& dataset, const ConstView& values);
  void remove(const std::string& dataset);
  /// Copies the datasets that another writer, which has finished, has written.
  void copy_datasets_from(const Hdf5Writer& other);

  /// Adds an attribute, or replaces it.
  void set(const std::string& object, const std::string& attribute, const AttributeValue& value,
           TextLength length = fixed);
  void set(const std::string& object, const AttributeList& attributes, TextLength length = fixed);

  /// Makes a written dataset a dimension scale with this name.
  void make_scale(const std::string& dataset, const std::string& name);
  void attach_scale(const std::string& dataset, std::size_t axis, const std::string& scale);
  /// Adds a NetCDF dimension that has no coordinates.
  void add_bare_dimension(const std::string& name, std::int64_t length);
  /// Gives a NetCDF dimension its number.
  void number_dimension(const std::string& name, int number);
  /// Keeps NetCDF's readers from taking its default fill value, 9.97e36, for missing data.
  void declare_nan_as_fill(const std::string& dataset, Numeric numeric);
  /// Whether the file has anything under this name.
  bool has(const std::string& object);

  /// Whether another process has changed the file at the path since this writer started.
  bool is_outdated() const { return version_of_file(path_) != original_; }
  /// Closes the HDF5 file, and returns it for the caller to commit.
  AtomicFile& finish();

 private:
  template <class Work>
  void attempt(const Work& work);
  std::int64_t create(const std::string& dataset, const ArraySpec& spec);
  std::int64_t stored_type_for(Numeric numeric);
  void divert_to_memory();

  std::filesystem::path path_;
  Mode mode_;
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
