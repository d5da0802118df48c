// Reads TIFF files: pictures, stacks from microscopes, and GeoTIFF rasters.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "core/io/variables/variable.hpp"

namespace pinion::io {

/// Whether a file that starts with these bytes is a TIFF or a BigTIFF.
bool is_tiff(std::string_view head);

/// Opens a series of pages, by its number. `part` may be empty if there is only one. The parts "x"
/// and "y" are the coordinates of a GeoTIFF.
std::unique_ptr<Variable> open_tiff(const std::filesystem::path& path, const std::string& part);

}  // namespace pinion::io
