#include "core/io/writing/output.hpp"

#include <algorithm>

#include "core/fields/encoding.hpp"
#include "core/io/pictures/image.hpp"
#include "core/io/pictures/video.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

std::optional<Format> output_format_of(const std::filesystem::path& path) {
  const std::map<std::string, Format> formats{
      {".npy", Format::npy},       {".csv", Format::csv},   {".h5", Format::hdf5},
      {".hdf5", Format::hdf5},     {".nc", Format::netcdf}, {".zarr", Format::zarr},
      {".vtkhdf", Format::vtkhdf}, {".vti", Format::vti},   {".png", Format::png},
      {".mp4", Format::video},     {".gif", Format::video}};
  const auto found = formats.find(lowercase(path.extension().string()));
  return found != formats.end() ? std::optional(found->second) : std::nullopt;
}

/// A shell completes the name of a Zarr store, which is a folder, with a slash.
std::filesystem::path without_slash_after_store(const std::filesystem::path& path) {
  const bool has_slash =
      !path.has_filename() && output_format_of(path.parent_path()) == Format::zarr;
  return has_slash ? path.parent_path() : path;
}

/// Applies NetCDF's rules for names, and Zarr's, in which an array is a folder beside `zarr.json`.
void check_array_name(const std::string& name) {
  constexpr std::size_t longest = 200;
  const auto is_forbidden = [](unsigned char c) { return c < ' ' || c == '/' || c == 127; };
  const auto may_start = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c > 127;
  };
  if (!name.empty() && name.size() <= longest && may_start(name[0]) && !name.ends_with(' ') &&
      !name.starts_with("__") && name != "zarr.json" && std::ranges::none_of(name, is_forbidden))
    return;
  reject(
      "'{}' cannot be a name in this format, which takes up to {} bytes without a slash, starting "
      "with a letter, a digit or one underscore; give another, as FILE:NAME",
      name, longest);
}

}  // namespace

Destination::Destination(const std::string& name) : path(without_slash_after_store(name)) {
  for (std::size_t colon = name.find(':'); colon != std::string::npos && dataset.empty();
       colon = name.find(':', colon + 1)) {
    const std::filesystem::path file = without_slash_after_store(name.substr(0, colon));
    if (!holds_several_fields(output_format_of(file).value_or(Format::npy))) continue;
    path = file;
    dataset = (name[colon + 1] == '/' ? "" : "/") + name.substr(colon + 1);
  }
  const std::optional<Format> known = output_format_of(path);
  if (!known) {
    reject(
        "cannot write {}: the name must end in .npy, .csv, .h5, .nc, .zarr, .vtkhdf, .vti, .png, "
        ".mp4 or .gif",
        name);
  }
  format = *known;
}

FieldMetadata Output::metadata() const {
  const Metadata& all = run->metadata;
  const Shape& shape = field.type.shape;
  const auto found = all.fields.find(field.name);
  FieldMetadata own = found != all.fields.end() ? found->second : FieldMetadata{};
  if (own.axes.size() != shape.size()) own.axes.assign(shape.size(), "");
  for (std::size_t k = 0; k < shape.size(); ++k) {
    const Metadata::Axis* axis = all.find_axis(own.axes[k]);
    const bool fits = axis != nullptr ? std::ssize(axis->values) == shape[k]
                                      : own.axes[k] == Metadata::member_axis && all.members &&
                                            all.members->count == shape[k];
    if (!fits) own.axes[k].clear();
  }
  return own;
}

std::int64_t Output::clock_values() const {
  const Metadata& all = run->metadata;
  if (!all.clock) return 0;
  return all.clock->differs_by_member && all.members ? all.members->count : 1;
}

FieldType Output::frame_type() const {
  return destination.format == Format::video
             ? FieldType{image_shape(field.type, style), {3}, Element::color}
             : field.type;
}

Encoding Output::frame_encoding() const {
  if (destination.format == Format::video) return Encoding::scaled_bytes;
  return encoding_of(precision);
}

Frame Output::frame_of(const Frame& values, Image& picture) const {
  if (destination.format != Format::video) return values;
  std::vector<std::byte> buffer;
  picture = render(values.view(buffer).to_array(), field.type, style);
  if (picture.channels == 1) {
    picture.samples.resize(3 * picture.samples.size());
    for (std::size_t i = picture.samples.size(); i-- > 0;)
      picture.samples[i] = picture.samples[i / 3];
  }
  return ConstView{frame_type(), frame_encoding(),
                   reinterpret_cast<const std::byte*>(picture.samples.data())};
}

void check_output(const Output& output, bool is_series) {
  const Format format = output.destination.format;
  with_context("cannot write " + output.destination.path.string(), [&] {
    if (is_picture(format)) image_shape(output.field.type, output.style);
    if ((format == Format::vti || format == Format::vtkhdf) && output.field.type.shape.size() > 3)
      reject(
          "VTK holds at most 3 axes, but this is a {}; save a slice of it, or a .npy or HDF5 file",
          to_string(output.field.type));
    if (is_series && (format == Format::png || format == Format::vti))
      reject("an image holds one time; put {{step}} in the name, or save a {} file",
             format == Format::vti ? ".vtkhdf" : ".npy, HDF5 or video");
    if (format == Format::netcdf || format == Format::zarr || format == Format::vtkhdf)
      check_array_name(output.name());
    if (holds_several_fields(format) && format != Format::hdf5 &&
        element_count(output.field.type.array_shape()) == 0)
      reject("the array has no elements");
    if (holds_several_fields(format) && output.name().empty()) reject("no name follows the colon");
    if (format != Format::video) return;
    if (!is_series)
      reject("a video is one file of many times; give it an interval, as {}@10, and no {{step}}",
             output.field.name);
    check_video_output(output.destination.path, output.frames_per_second);
  });
}

}  // namespace pinion::io
