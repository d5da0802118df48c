#include "core/io/reading/loading.hpp"

#include <algorithm>

#include "core/io/base/input_checks.hpp"
#include "core/io/base/npy.hpp"
#include "core/io/base/npz.hpp"
#include "core/io/pictures/jpeg.hpp"
#include "core/io/pictures/png.hpp"
#include "core/io/pictures/video.hpp"
#include "core/io/reading/sequence.hpp"
#include "core/io/tables/table.hpp"
#include "core/io/variables/hdf5_variable.hpp"
#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

Loaded from_npy(std::string_view bytes) {
  return {decode_npy(bytes), parse_npy_header(bytes).is_bytes() ? Origin::bytes : Origin::numbers};
}

Loaded from_image(Array image) {
  const Origin origin = image.shape().size() == 3 ? Origin::color_image : Origin::grey_image;
  return {std::move(image), origin};
}

void refuse_part(const Source& source) {
  if (!source.part.empty()) reject("it has no parts, such as '{}', to choose from", source.part);
}

Loaded load_whole(const Source& source) {
  InputStream stream(source.path);
  check_memory_for(static_cast<double>(stream.file_size().value_or(0)));
  std::string bytes = stream.take(1 << 10);
  if (bytes.starts_with("CDF") && bytes.size() > 3 && bytes[3] < 6)
    reject("it is a NetCDF-3 file, and only NetCDF-4 is read; convert it with nccopy -k nc4");
  if (bytes.starts_with("MATLAB 5.0 MAT-file"))
    reject("it is in an older format of MATLAB; save it with the option -v7.3");
  const bool is_binary = bytes.find('\0') != std::string::npos && !bytes.starts_with("\xFF\xFE") &&
                         !bytes.starts_with("\xFE\xFF");
  if (is_binary && !is_zip(bytes) && !is_npy(bytes) && !is_png(bytes) && !is_jpeg(bytes))
    reject("it is neither text, nor a .npy, .npz, HDF5, PNG or JPEG file, nor named as a video");
  constexpr std::size_t max_from_a_pipe = 1 << 30;
  stream.append_to(bytes, stream.file_size().value_or(max_from_a_pipe));
  if (!stream.take(1).empty())
    reject("it has not ended after {}", format_bytes(static_cast<double>(bytes.size())));

  if (is_zip(bytes)) return from_npy(extract_npy(bytes, source.part));
  if (!is_npy(bytes) && !is_png(bytes) && !is_jpeg(bytes)) {
    Table table = parse_table(bytes, source.part);
    return {std::move(table.values), Origin::table, std::move(table.names), table.missing_row};
  }
  refuse_part(source);
  return is_npy(bytes) ? from_npy(bytes)
                       : from_image(is_png(bytes) ? decode_png(bytes) : decode_jpeg(bytes));
}

Loaded load_video(const Source& source) {
  refuse_part(source);
  VideoReader video(source.path);
  std::vector<double> values;
  while (video.append_frame_to(values))
    check_memory_for(static_cast<double>(2 * sizeof(double) * values.size()));
  const Shape shape = joined({std::ssize(values) / element_count(video.shape())}, video.shape());
  return {{shape, std::move(values)}, Origin::color_image};
}

Loaded load_sequence(const Source& source) {
  const std::vector<std::filesystem::path> files = list_sequence(source.path);
  Loaded stack;
  Shape each;
  for (std::size_t k = 0; k < files.size(); ++k) {
    Loaded frame = with_context(files[k].string(), [&] { return load(Source(files[k])); });
    const Origin origin = frame.origin == Origin::table ? Origin::numbers : frame.origin;
    const Array values = plain(std::move(frame));
    if (k == 0) {
      each = values.shape();
      check_memory_for(static_cast<double>(sizeof(double) * values.size() * files.size()));
      stack = {Array::zeros(joined({std::ssize(files)}, each), Precision::f64,
                            values.is_complex() ? Element::complex : Element::real),
               origin};
    }
    if (values.shape() != each || values.is_complex() != stack.values.is_complex()) {
      reject("{} has the shape {}, but {} has {}, or numbers of another kind", files[0].string(),
             to_string(each), files[k].string(), to_string(values.shape()));
    }
    for (std::size_t i = 0; i < values.size(); ++i)
      stack.values.set(k * values.size() + i, values.complex_at(i));
  }
  return stack;
}

Shape squeezed(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

/// A table is saved with a row for each position of the first axis, and NumPy users flatten all
/// axes but the last.
bool could_be_table_of(const Shape& table, const Shape& wanted) {
  if (element_count(table) != element_count(wanted)) return false;
  return squeezed(table) == squeezed(wanted) ||
         (wanted.size() > 2 && (table[0] == wanted[0] || table[1] == wanted.back()));
}

bool is_grey(const Array& colors) {
  for (std::size_t i = 0; i < colors.size(); i += 3) {
    if (colors[i] != colors[i + 1] || colors[i] != colors[i + 2]) return false;
  }
  return true;
}

}  // namespace

Loaded load(const Source& source) {
  if (source.kind == Source::video) return load_video(source);
  if (source.kind == Source::sequence) return load_sequence(source);
  if (source.kind != Source::hdf5) return load_whole(source);
  const auto variable = open_hdf5(source.path, source.part);
  return {.values = variable->read({Shape(variable->shape().size()), variable->shape()}),
          .origin = variable->origin(),
          .is_from_matlab = variable->is_column_major()};
}

Array plain(Loaded loaded) {
  if (loaded.origin != Origin::table) return std::move(loaded.values);
  return with_shape(loaded.values, squeezed(loaded.values.shape()));
}

Array fitted(Loaded loaded, const FieldType& type) {
  Array& values = loaded.values;
  const Shape wanted = type.array_shape();
  if (loaded.origin == Origin::table && could_be_table_of(values.shape(), wanted))
    return with_shape(values, wanted);
  if (loaded.is_from_matlab && squeezed(values.shape()) == wanted)
    values = with_shape(values, wanted);
  if (loaded.origin == Origin::color_image && values.shape() == joined(wanted, {3}) &&
      is_grey(values))
    return luminance_of(values);
  if (loaded.origin == Origin::grey_image && wanted == joined(values.shape(), {3})) {
    std::vector<double> colors(3 * values.size());
    for (std::size_t i = 0; i < colors.size(); ++i) colors[i] = values[i / 3];
    return {wanted, std::move(colors)};
  }
  if (loaded.origin == Origin::bytes && type.element == Element::color) {
    for (std::size_t i = 0; i < values.size(); ++i) values.set(i, values[i] / 255);
  }
  return plain(std::move(loaded));
}

Array luminance_of(const Array& colors) {
  std::vector<double> levels = colors.to_vector();
  // The sum uses differences from green, so that a grey keeps exactly its value.
  for (std::size_t i = 0; i < levels.size() / 3; ++i) {
    const double green = levels[3 * i + 1];
    levels[i] = green + 0.2126 * (levels[3 * i] - green) + 0.0722 * (levels[3 * i + 2] - green);
  }
  levels.resize(levels.size() / 3);
  return {{colors.shape().begin(), colors.shape().end() - 1}, std::move(levels)};
}

Array with_shape(const Array& array, Shape shape) {
  Array result = Array::zeros(std::move(shape), array.precision(),
                              array.is_complex() ? Element::complex : Element::real);
  std::ranges::copy(array.bytes(), result.bytes().begin());
  return result;
}

}  // namespace pinion::io
