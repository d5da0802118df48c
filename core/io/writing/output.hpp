// Describes one field, and the file that it is written to.
#pragma once

#include <filesystem>
#include <memory>
#include <pinion/circuit.hpp>
#include <pinion/image.hpp>
#include <pinion/view.hpp>

#include "core/io/writing/frame.hpp"
#include "core/io/writing/run_info.hpp"

namespace pinion::io {

enum class Format : std::uint8_t { npy, csv, hdf5, netcdf, zarr, vtkhdf, vti, png, video };

/// Whether the format holds a drawing of a field, and not its values.
inline bool is_picture(Format format) { return format == Format::png || format == Format::video; }

/// Whether a frame can be written in the format without ever being whole in memory.
inline bool is_written_in_parts(Format format) {
  return format == Format::npy || (format >= Format::hdf5 && format <= Format::vtkhdf);
}

/// Whether several outputs can share a file. Each then has the place `Output::dataset` in it.
inline bool holds_several_fields(Format format) {
  return format >= Format::hdf5 && format <= Format::vti;
}

/// Whether a run can add fields to an existing file, and keeps those that another run adds
/// meanwhile.
inline bool can_be_added_to(Format format) {
  return holds_several_fields(format) && format != Format::vti;
}

/// The file that an output goes to. If that holds several fields, the name may also give this one's
/// place: `file.h5:/name` or `file.nc:name`.
struct Destination {
  /// Takes the format from the name's extension, and throws an InputError if that is unknown.
  explicit Destination(const std::string& name);

  std::filesystem::path path;
  /// It is empty, or starts with a slash.
  std::string dataset;
  Format format;
};

/// A field, the file that it is written to, and how it is drawn if that file is a picture.
struct Output {
  Destination destination;
  FieldInfo field;
  Precision precision = Precision::f32;
  ImageStyle style{};
  double frames_per_second = 25;
  /// The level of lossless compression, from 0 for none to 9, for the formats that have any.
  int compression = 0;
  /// It is never null. The field need not have an entry in its metadata.
  std::shared_ptr<const RunInfo> run = std::make_shared<RunInfo>();
  /// The steps between the frames of a series. It is empty for one time, and for a series by the
  /// clock, whose steps are uneven.
  std::optional<std::int64_t> every{};

  std::string dataset() const {
    return destination.dataset.empty() ? '/' + field.name : destination.dataset;
  }
  /// Returns the dataset without its first slash.
  std::string name() const { return dataset().substr(1); }

  /// Returns the field's units and long name, and a name for each of its axes. A name is empty
  /// unless it is that of a declared axis of the right length, or of the ensemble's members.
  FieldMetadata metadata() const;
  /// Returns the number of values that the clock has at one step, which is 0 without a clock.
  std::int64_t clock_values() const;

  /// Returns the type of a series' frames: the field's own, or for a video its picture in RGB
  /// bytes.
  FieldType frame_type() const;
  Encoding frame_encoding() const;
  /// Returns a frame of the field as one of the series. For a video it is drawn into `picture`,
  /// which must outlive the result.
  Frame frame_of(const Frame& values, Image& picture) const;
};

/// Throws an InputError if the output's format cannot hold its field.
void check_output(const Output& output, bool is_series);

}  // namespace pinion::io
