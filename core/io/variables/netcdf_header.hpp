// Checks a classic NetCDF file before libnetcdf sees it. The library allocates whatever a damaged
// header claims, and gives zeros for data that a file lacks.
#pragma once

#include "core/io/base/input_file.hpp"

namespace pinion::io {

/// Throws an InputError if the header is damaged, or describes more data than the file has.
void check_netcdf_header(const InputFile& file);

}  // namespace pinion::io
