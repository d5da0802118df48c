#include <pinion/files.hpp>

#include "core/circuit/circuit_data.hpp"
#include "core/io/base/npy.hpp"
#include "core/io/reading/loading.hpp"
#include "core/io/reading/orientation.hpp"
#include "core/io/writing/saver.hpp"
#include "core/language/build_model.hpp"
#include "core/support/files.hpp"
#include "core/support/messages.hpp"

namespace pinion {
namespace {

io::Loaded load(const std::filesystem::path& path, const FieldType* type = nullptr) {
  return with_context("cannot read " + path.string(),
                      [&] { return io::load(io::Source(path), type); });
}

bool is_whole_video(const io::Source& source) {
  return source.kind == io::Source::video && source.part.empty();
}

LoadedArray load_for_a_model(const std::filesystem::path& path) {
  io::Loaded loaded = load(path);
  const bool is_color = loaded.origin == io::Origin::color_image;
  return {plain(std::move(loaded)), is_color};
}

}  // namespace

Model load_model(const std::filesystem::path& path, const Overrides& overrides) {
  return load_model(path, overrides, {});
}

Model load_model(const std::filesystem::path& path, const Overrides& overrides,
                 const ModelFunctions& functions) {
  return load_model(path, overrides, functions, {});
}

Model load_model(const std::filesystem::path& path, const Overrides& overrides,
                 const ModelFunctions& functions, const StorageFormats& storage) {
  std::vector<std::string> model_files;
  std::vector<std::string> array_files;
  const auto read_text = [&](const std::filesystem::path& file) {
    return read_text_file(model_files.emplace_back(file));
  };
  const auto read_array = [&](const std::filesystem::path& file) {
    return load_for_a_model(array_files.emplace_back(file));
  };
  Model model = language::build_model(path, overrides, {read_text, read_array}, functions, storage);
  detail::Access::data(model.circuit)->model_files = std::move(model_files);
  detail::Access::data(model.circuit)->array_files = std::move(array_files);
  return model;
}

Array load_array(const std::filesystem::path& path) { return plain(load(path)); }

Array load_array(const std::filesystem::path& path, const FieldType& type) {
  Array values = fitted(load(path, &type), type);
  if (values.shape() != type.array_shape() && is_whole_video(io::Source(path))) {
    reject(
        "{} is a video or an animated picture, whose frames have the shape {}, but a {} takes {}",
        path.string(), to_string(values.shape()), to_string(type), to_string(type.array_shape()));
  }
  return values;
}

Array load_array(const std::filesystem::path& path, const Circuit& circuit,
                 const std::string& field) {
  Array values = load_array(path, circuit.find(field).type());
  io::check_orientation(io::Source(path), circuit, field, false);
  return values;
}

void save_array(const std::filesystem::path& path, const Array& array) {
  FieldType type{array.shape(), {}, array.is_complex() ? Element::complex : Element::real};
  const bool is_rgb = type.shape.size() == 3 && type.shape[2] == 3 &&
                      io::Destination(path).format == io::Format::png;
  while (type.shape.size() > (is_rgb ? 2 : 3) && type.tensor.size() < 2) {
    type.tensor.insert(type.tensor.begin(), type.shape.back());
    type.shape.pop_back();
  }
  const io::Output output{
      io::Destination(path), {"values", FieldRole::state, type}, array.precision()};
  io::check_output(output, false);
  io::Saver saver(Durability::cached);
  saver.plan({output});
  saver.save(output, array, {});
  saver.commit();
}

std::string to_npy(const Array& array) {
  return io::npy_header(array.shape(), io::npy_type(array)) +
         std::string(io::as_text(array.bytes()));
}

Array from_npy(std::string_view bytes) {
  if (!io::is_npy(bytes)) reject("it is no .npy file");
  return io::decode_npy(bytes);
}

}  // namespace pinion
