#include <pinion/files.hpp>

#include "core/io/formats.hpp"
#include "core/io/npy.hpp"
#include "core/io/png.hpp"
#include "core/language/build_model.hpp"
#include "core/support/files.hpp"
#include "core/support/messages.hpp"

namespace pinion {
namespace {

LoadedArray read_array(const std::filesystem::path& path) {
  const std::string bytes = read_file(path);
  try {
    if (io::is_npy(bytes)) return {io::decode_npy(bytes)};
    if (!io::is_png(bytes)) reject("it is neither a .npy nor a PNG file");
    Array image = io::decode_png(bytes);
    const bool is_color = image.shape().size() == 3;
    return {std::move(image), is_color};
  } catch (const InputError& error) {
    reject("cannot read {}: {}", path.string(), error.what());
  }
}

}  // namespace

Model load_model(const std::filesystem::path& path, const Overrides& overrides) {
  return language::build_model(path, overrides, {read_file, read_array});
}

Array load_array(const std::filesystem::path& path) { return read_array(path).values; }

io::Format io::output_format(const std::filesystem::path& path, const Shape& shape) {
  const std::string extension = lowercase(path.extension().string());
  if (extension == ".npy") return Format::npy;
  if (extension != ".png")
    reject("cannot write {}: the name must end in .npy or .png", path.string());
  if (shape.size() != 2 && (shape.size() != 3 || shape[2] != 3)) {
    reject(
        "cannot write {}: an image takes the shape [rows, columns] or [rows, columns, 3], but "
        "this is {}; save a .npy file, or probe a 2-D slice",
        path.string(), to_string(shape));
  }
  return Format::png;
}

void save_array(const std::filesystem::path& path, const Array& array) {
  if (io::output_format(path, array.shape()) == io::Format::png) {
    if (array.is_complex())
      reject("cannot write {}: an image holds no complex numbers", path.string());
    return write_file(path, io::encode_png(array));
  }
  AtomicFile file(path);
  file.append(io::npy_header(array.shape(), array));
  file.append(io::npy_data(array));
  file.commit();
}

}  // namespace pinion
