// Works out which files, and which part of them, the name of an input means.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace pinion::io {

/// The file that an input comes from. Its name may also pick a part: `file.h5:/name`, and a
/// time or a window of that: `file.nc:u[3]`.
struct Source {
  enum Kind : std::uint8_t {
    whole,  ///< It is read at once, and its first bytes tell its format.
    table,  ///< A regular file of text, which is read at once too.
    npy,
    raw,
    hdf5,
    netcdf,  ///< NetCDF's classic formats.
    matlab,  ///< MATLAB's versions before 7.3.
    tiff,
    vti,
    zarr,
    video,     ///< An animated PNG counts as one.
    sequence,  ///< A folder, or a pattern for the names of files.
  };

  /// Throws if the name is a URL.
  explicit Source(const std::string& name);

  /// Whether it is HDF5, NetCDF or Zarr, or a sequence of such files.
  bool has_coordinates() const;
  bool may_have_times() const { return kind == table || has_coordinates(); }

  std::filesystem::path path;
  std::string part;
  Kind kind = whole;
};

/// Whether a file that starts with these bytes cannot be text.
bool is_binary(std::string_view head);

}  // namespace pinion::io
