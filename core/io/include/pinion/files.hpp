// Reading and writing files. docs/files.md describes the formats.
#pragma once

#include <filesystem>
#include <pinion/array.hpp>
#include <pinion/checkpoint.hpp>
#include <pinion/model.hpp>
#include <string>
#include <string_view>

namespace pinion {

/// Reads a model file, with the modules and data that it names.
Model load_model(const std::filesystem::path& path, const Overrides& overrides = {});

/// Reads an array, a table, an image, a sequence or a video. `file.h5:/name`, `file.npz:name` and
/// `file.csv:column` pick a part. An image is scaled to [0, 1]: (rows, columns) if it is grey, and
/// (rows, columns, 3) if it has colour.
Array load_array(const std::filesystem::path& path);

/// The same as a value for a field of this type, where a file can differ from that harmlessly: a
/// grey image fills a colour field, and a table any field that it was saved from.
Array load_array(const std::filesystem::path& path, const FieldType& type);

/// Writes a `.npy`, CSV, HDF5, `.vti` or PNG file, which is then complete or absent. An image takes
/// (rows, columns), shown from its least to its greatest value, or (rows, columns, 3), as RGB in
/// [0, 1].
void save_array(const std::filesystem::path& path, const Array& array);

/// The bytes of a `.npy` file, and back.
std::string to_npy(const Array& array);
Array from_npy(std::string_view bytes);

/// The file is synced before it replaces the one that was there.
void save_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint);
/// Refuses a file that is damaged, or is from a later release.
Checkpoint load_checkpoint(const std::filesystem::path& path);
/// The same, but states of 64 MiB and more stay in the file, which is kept open for `read_rows`.
Checkpoint open_checkpoint(const std::filesystem::path& path);

}  // namespace pinion
