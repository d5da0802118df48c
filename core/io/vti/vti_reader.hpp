// Reads VTK's XML format for image data.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "core/io/variables/variable.hpp"

namespace pinion::io {

/// Whether a file that starts with these bytes is one of VTK's, of any type. `open_vti` names the
/// types that it does not read.
bool is_vti(std::string_view head);

/// Opens an array of point, cell or field data. `part` may be empty if there is only one. The parts
/// "x", "y" and "z" are the grid's coordinates, unless an array has that name.
std::unique_ptr<Variable> open_vti(const std::filesystem::path& path, const std::string& part);

}  // namespace pinion::io
