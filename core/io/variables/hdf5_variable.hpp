// Reads a dataset of an HDF5 file as its writer meant it. NetCDF-4, MATLAB 7.3 and VTKHDF files are
// HDF5 files with conventions of their own.
#pragma once

#include <filesystem>
#include <memory>

#include "core/io/variables/variable.hpp"

namespace pinion::io {

/// Opens the variable that a user has named, or the only one if `name` is empty.
std::unique_ptr<Variable> open_hdf5(const std::filesystem::path& path, const std::string& name);

}  // namespace pinion::io
