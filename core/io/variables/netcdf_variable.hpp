// Reads the classic formats of NetCDF: CDF-1, CDF-2 and CDF-5. NetCDF-4 is read as HDF5.
#pragma once

#include <filesystem>
#include <memory>

#include "core/io/variables/variable.hpp"

namespace pinion::io {

bool is_classic_netcdf(std::string_view head);

/// Opens the variable that a user has named, or the only one if `name` is empty.
std::unique_ptr<Variable> open_classic_netcdf(const std::filesystem::path& path,
                                              const std::string& name);

}  // namespace pinion::io
