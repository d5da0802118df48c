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

io::Loaded load(const std::filesystem::path& path, const FieldType* type = nullptr,
                LargeArrays large = LargeArrays::loaded) {
  const std::string context = "cannot read " + path.string();
  io::Loaded loaded =
      with_context(context, [&] { return io::load(io::Source(path), type, large); });
  if (!loaded.large) return loaded;
  loaded.large->read = [context, read = loaded.large->read](const Box& box) {
    return with_context(context, [&] { return read(box); });
  };
  return loaded;
}

bool is_whole_video(const io::Source& source) {
  return source.kind == io::Source::video && source.part.empty();
}

LoadedArray load_for_a_model(const std::filesystem::path& path, LargeArrays large) {
  io::Loaded loaded = load(path, nullptr, large);
  if (loaded.large) return {.values = {}, .large = loaded.large};
  const bool is_color = loaded.origin == io::Origin::color_image;
  return {plain(std::move(loaded)), is_color};
}

Array fit_to_field(io::Loaded loaded, const std::filesystem::path& path, const FieldType& type) {
  Array values = fitted(std::move(loaded), type);
  if (values.shape() != type.array_shape() && is_whole_video(io::Source(path))) {
    reject(
        "{} is a video or an animated picture, whose frames have the shape {}, but a {} takes {}",
        path.string(), to_string(values.shape()), to_string(type), to_string(type.array_shape()));
  }
  return values;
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
  return load_model(path, overrides, functions, storage, LargeArrays::loaded);
}

Model load_model(const std::filesystem::path& path, const Overrides& overrides,
                 const ModelFunctions& functions, const StorageFormats& storage,
                 LargeArrays large) {
  std::vector<std::string> model_files;
  std::vector<std::string> array_files;
  const auto read_text = [&](const std::filesystem::path& file) {
    return read_text_file(model_files.emplace_back(file));
  };
  const auto read_array = [&](const std::filesystem::path& file) {
    return load_for_a_model(array_files.emplace_back(file), large);
  };
  Model model = language::build_model(path, overrides, {read_text, read_array}, functions, storage);
  detail::Access::data(model.circuit)->model_files = std::move(model_files);
  detail::Access::data(model.circuit)->array_files = std::move(array_files);
  return model;
}

Array load_array(const std::filesystem::path& path) { return plain(load(path)); }

Array load_array(const std::filesystem::path& path, const FieldType& type) {
  return fit_to_field(load(path, &type), path, type);
}

Array load_array(const std::filesystem::path& path, const Circuit& circuit,
                 const std::string& field) {
  Array values = load_array(path, circuit.find(field).type());
  io::check_orientation(io::Source(path), circuit, field, false);
  return values;
}

void load_initial(Circuit& circuit, const std::string& state, const std::filesystem::path& path,
                  LargeArrays large) {
  const FieldType type = circuit.find(state).type();
  io::Loaded loaded = load(path, &type, large);
  const std::optional<detail::LargeArray> in_file = loaded.large;
  const Array values = in_file ? Array{} : fit_to_field(std::move(loaded), path, type);
  io::check_orientation(io::Source(path), circuit, state, false);
  if (!in_file) return circuit.set_initial(state, values);
  detail::set_initial(circuit, state, [&](const FieldType& /*type*/) {
    return detail::field_of(circuit, *in_file, static_cast<int>(type.tensor.size()));
  });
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
  saver.save(output, view_of(array, type), {});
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
