// Reads Zarr stores of formats 2 and 3.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "core/io/variables/variable.hpp"

namespace pinion::io {

/// Whether a path is the folder of a Zarr array or group.
bool is_zarr(const std::filesystem::path& path);

/// Opens an array by its path in the store. `part` may be empty if the store is an array, or has
/// only one besides its coordinates.
std::unique_ptr<Variable> open_zarr(const std::filesystem::path& path, const std::string& part);

}  // namespace pinion::io
