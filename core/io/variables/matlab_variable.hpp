// Reads MATLAB files of the versions 4 to 7. Version 7.3 is read as HDF5.
#pragma once

#include <filesystem>
#include <memory>

#include "core/io/variables/variable.hpp"

namespace pinion::io {

/// Reads a variable, or a field of a struct such as "run.u". `name` may be empty if the file has
/// only one array of numbers.
std::unique_ptr<Variable> open_matlab(const std::filesystem::path& path, const std::string& name);

}  // namespace pinion::io
