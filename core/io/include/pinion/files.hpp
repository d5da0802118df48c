#pragma once

#include <filesystem>
#include <pinion/array.hpp>
#include <pinion/model.hpp>

namespace pinion {

/// Reads a model file, with the modules and data that it names.
Model load_model(const std::filesystem::path& path, const Overrides& overrides = {});

/// Reads a `.npy` or PNG file. An image is scaled to [0, 1]: (rows, columns) if it is grey, and
/// (rows, columns, 3) if it has colour.
Array load_array(const std::filesystem::path& path);

/// Writes a `.npy` or PNG file, which is then complete or absent. An image takes (rows, columns),
/// shown from its least to its greatest value, or (rows, columns, 3), as RGB in [0, 1].
void save_array(const std::filesystem::path& path, const Array& array);

}  // namespace pinion
