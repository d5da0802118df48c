// Reading and writing files. docs/reference/files.md describes the formats.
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
/// Reads a model file that may also call `functions`.
Model load_model(const std::filesystem::path& path, const Overrides& overrides,
                 const ModelFunctions& functions);
/// Reads a model file, and gives some of its fields storage formats.
Model load_model(const std::filesystem::path& path, const Overrides& overrides,
                 const ModelFunctions& functions, const StorageFormats& storage);

/// What becomes of a file's array that has 2^23 numbers or more.
enum class LargeArrays : std::uint8_t {
  loaded,
  /// It is read at each reset, a part at a time if the circuit runs on several devices. The file
  /// must not change meanwhile.
  left_in_file,
};

/// Reads a model file, whose large arrays may stay in their files.
Model load_model(const std::filesystem::path& path, const Overrides& overrides,
                 const ModelFunctions& functions, const StorageFormats& storage, LargeArrays large);
/// Makes a file the initial value of a state. It is read as by `load_array` for that state.
void load_initial(Circuit& circuit, const std::string& state, const std::filesystem::path& path,
                  LargeArrays large);

/// Reads an array, a table, an image, a sequence or a video. `file.nc:name` and `file.csv:column`
/// pick a part, and `file.nc:name[3, 10:20]` a window of it. An image is scaled to [0, 1]: (rows,
/// columns) if it is grey, and (rows, columns, 3) if it has colour.
Array load_array(const std::filesystem::path& path);

/// Reads a file as a value for a field of this type, converting it where that loses nothing: a grey
/// image fills a colour field, and a table fills any field that it could have been saved from.
Array load_array(const std::filesystem::path& path, const FieldType& type);
/// Reads a file as a value for a circuit's field. It also refuses a file whose coordinates show
/// that it is mirrored or transposed against the field's axes.
Array load_array(const std::filesystem::path& path, const Circuit& circuit,
                 const std::string& field);

/// Writes a `.npy`, CSV, HDF5, NetCDF, Zarr, VTKHDF, `.vti` or PNG file, which appears only once it
/// is complete. The array is called `values`, unless the path names it, as in `run.nc:u`. For a PNG
/// file the array is (rows, columns), shown from its least to its greatest value, or (rows,
/// columns, 3), taken as RGB in [0, 1].
void save_array(const std::filesystem::path& path, const Array& array);

/// These convert an array to the bytes of a `.npy` file, and back.
std::string to_npy(const Array& array);
Array from_npy(std::string_view bytes);

/// Writes a checkpoint. The new file is synced to disk before it replaces any earlier one.
void save_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint);
/// Reads a checkpoint. Refuses a file that is damaged, or is from a later release.
Checkpoint load_checkpoint(const std::filesystem::path& path);
/// Reads a checkpoint like `load_checkpoint`, but leaves states of 64 MiB and more in the file,
/// which is kept open for their `read_rows`.
Checkpoint open_checkpoint(const std::filesystem::path& path);

/// Keeps the HDF5 library from cleaning up at exit, where it crashes on a file that it could not
/// close, as after exceeding a limit on file sizes. This affects the whole process, so only a
/// program's `main` should call it, before anything uses HDF5.
void skip_hdf5_cleanup();

}  // namespace pinion
