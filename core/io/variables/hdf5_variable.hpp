// Reads a dataset of an HDF5 file as its writer meant it. NetCDF-4 and MATLAB files are HDF5 files
// in which the stored numbers are not the values.
#pragma once

#include "core/io/hdf5/hdf5_reader.hpp"
#include "core/io/variables/packing.hpp"

namespace pinion::io {

class Hdf5Variable {
 public:
  /// Opens the variable that a user has named, or the only one if `name` is empty.
  Hdf5Variable(const std::filesystem::path& path, const std::string& name);

  Shape shape() const;
  /// Whether the values are unsigned 8-bit numbers, such as the levels of a picture.
  bool holds_bytes() const;
  /// Whether the first axis is stored last, so that no frame can be read by itself.
  bool is_column_major() const { return is_column_major_; }

  /// Reads all values, or only the position `frame` of the first axis.
  Array read(std::optional<std::int64_t> frame = {}) const;

 private:
  Hdf5Reader file_;
  std::string dataset_;
  bool is_column_major_;
  Packing packing_{file_, dataset_};
};

}  // namespace pinion::io
