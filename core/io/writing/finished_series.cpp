#include "core/io/writing/finished_series.hpp"

#include <algorithm>
#include <cmath>

#include "core/io/hdf5/hdf5_reader.hpp"
#include "core/io/reading/frames.hpp"
#include "core/io/reading/loading.hpp"
#include "core/io/reading/opening.hpp"
#include "core/io/writing/finished_file.hpp"
#include "core/support/messages.hpp"

namespace pinion::io::writing {
namespace {

bool has_manifest(const Output& output) {
  const Format format = output.destination.format;
  return format == Format::netcdf || format == Format::zarr || format == Format::vtkhdf;
}

bool is_plain_hdf5(const Output& output) {
  const Destination& file = output.destination;
  return file.format == Format::hdf5 && std::filesystem::is_regular_file(file.path) &&
         is_hdf5(file.path);
}

[[noreturn]] void refuse_as_too_short(std::int64_t frames) {
  reject("it has only {}", counted(frames, "frame"));
}

void read_by_manifest(const Output& output, std::int64_t frames, const FrameVisitor& visit) {
  const FinishedFile file(output.destination);
  const FinishedField* field = file.find(output.name());
  if (field == nullptr || !field->is_series) reject("it has no such series");
  if (field->output.field.type != output.field.type)
    reject("it holds a {}", to_string(field->output.field.type));
  if (field->output.precision != output.precision) reject("it holds another kind of number");
  if (field->frames < frames) refuse_as_too_short(field->frames);
  file.read(*field, frames, visit);
}

/// A row has the step, then any columns of the clock, and then the frame.
void read_csv_series(const Output& output, std::int64_t frames, const FrameVisitor& visit) {
  const Array table = load(Source(output.destination.path)).values;
  const FieldType& type = output.field.type;
  const std::int64_t count = element_count(type.array_shape());
  const std::int64_t columns = table.shape().size() == 2 ? table.shape()[1] : 0;
  const std::int64_t start = columns - count;
  if (start != 1 && start != 1 + output.clock_values())
    reject("it has {}, which are not those of a {}", counted(columns, "column"), to_string(type));
  if (table.shape()[0] < frames) refuse_as_too_short(table.shape()[0]);
  Array values = Array::zeros(type.array_shape(), output.precision, type.element);
  for (std::int64_t row = 0; row < frames; ++row) {
    const auto cell = [&](std::int64_t column) { return table.complex_at(row * columns + column); };
    for (std::int64_t k = 0; k < count; ++k) values.set(k, cell(start + k));
    Moment moment{std::llround(cell(0).real())};
    for (std::int64_t k = 1; k < start; ++k) moment.clock.push_back(cell(k).real());
    visit(view_of(values, type), moment);
  }
}

/// Gives the moments of an HDF5 series from its dimension scales, if it has any.
class ScaleMoments {
 public:
  ScaleMoments(const Output& output, std::int64_t frames) {
    if (!is_plain_hdf5(output)) return;
    const auto file = std::make_shared<const Hdf5Reader>(output.destination.path);
    Hdf5Scales scales = file->scales();
    for (const std::string& scale : scales[{output.dataset(), 0}]) {
      const Shape shape = file->shape_of(scale);
      if (shape.empty() || shape[0] < frames) continue;
      (file->type_of(scale).is_integer() ? steps_ : clock_)
          .emplace([file, scale](Band band) { return file->read_band(scale, band); }, frames,
                   element_count(shape) / shape[0]);
    }
  }

  std::optional<Moment> at(std::int64_t frame) {
    if (!steps_) return std::nullopt;
    return Moment{std::llround(steps_->values(frame)[0]),
                  clock_ ? clock_->values(frame) : std::vector<double>{}};
  }

 private:
  std::optional<FrameBlocks> steps_;
  std::optional<FrameBlocks> clock_;
};

bool has_large_frames(const Output& output) {
  return is_written_in_parts(output.destination.format) &&
         is_large(output.field.type, output.precision);
}

/// Opens a series in a `.npy` or plain HDF5 file, and reads none of its frames.
std::shared_ptr<const Variable> open_series(const Output& output) {
  std::shared_ptr<const Variable> series = open_variable(Source(finished_name(output)), {});
  const Shape shape = series->shape();
  if (shape.empty() || shape != joined({shape[0]}, output.field.type.array_shape()))
    reject("it has the shape {}, and so is no series of a {}", to_string(shape),
           to_string(output.field.type));
  return series;
}

void read_large_frames(const Output& output, std::int64_t frames, const FrameVisitor& visit) {
  const std::shared_ptr<const Variable> series = open_series(output);
  if (series->shape()[0] < frames) refuse_as_too_short(series->shape()[0]);
  ScaleMoments moments(output, frames);
  for (std::int64_t k = 0; k < frames; ++k) {
    const auto read = [&](const Box& points) {
      const Box box = points.with_axes(output.field.type.tensor);
      return series->read({joined({k}, box.first), joined({1}, box.counts)});
    };
    visit({output.field.type, output.precision, read}, moments.at(k));
  }
}

void read_as_sensor(const Output& output, std::int64_t frames, const FrameVisitor& visit) {
  const FieldType type = output.frame_type();
  const Encoding encoding = output.frame_encoding();
  const std::unique_ptr<FrameReader> reader = open_frames(finished_name(output), type);
  if (reader->encoding() != Encoding::automatic && reader->encoding() != encoding)
    reject("it holds another kind of number");
  ScaleMoments moments(output, frames);
  std::vector<std::byte> bytes(encoded_bytes(type, encoding));
  const View frame(type, encoding, bytes.data());
  for (std::int64_t k = 0; k < frames; ++k) {
    if (!reader->read(frame)) refuse_as_too_short(k);
    visit(frame, moments.at(k));
  }
}

/// Returns the output's entry in its file's manifest, if it has one.
std::optional<FinishedField> manifest_entry_of(const Output& output) {
  const FinishedFile file(output.destination);
  const FinishedField* field = file.find(output.name());
  return field != nullptr ? std::optional(*field) : std::nullopt;
}

}  // namespace

std::string finished_name(const Output& output) {
  const Destination& file = output.destination;
  if (!holds_several_fields(file.format)) return file.path;
  return file.path.string() + ':' +
         (file.format == Format::hdf5 ? output.dataset() : output.name());
}

void read_finished_series(const Output& output, std::int64_t frames, const FrameVisitor& visit) {
  if (has_manifest(output)) return read_by_manifest(output, frames, visit);
  if (output.destination.format == Format::csv) return read_csv_series(output, frames, visit);
  (has_large_frames(output) ? read_large_frames : read_as_sensor)(output, frames, visit);
}

bool has_finished_frame(const Output& output, std::int64_t frame) {
  try {
    if (has_manifest(output)) {
      const std::optional<FinishedField> field = manifest_entry_of(output);
      return field && field->is_series && frame < field->frames;
    }
    if (output.destination.format == Format::csv) {
      const Shape shape = load(Source(output.destination.path)).values.shape();
      return !shape.empty() && frame < shape[0];
    }
    if (has_large_frames(output)) return frame < open_series(output)->shape()[0];
    const FieldType type = output.frame_type();
    const std::unique_ptr<FrameReader> reader = open_frames(finished_name(output), type);
    const Encoding encoding =
        reader->encoding() == Encoding::automatic ? output.frame_encoding() : reader->encoding();
    std::vector<std::byte> bytes(encoded_bytes(type, encoding));
    reader->skip(frame);
    return reader->read({type, encoding, bytes.data()});
  } catch (const InputError&) {
    return false;
  }
}

bool has_finished_field(const Output& output) {
  const Destination& file = output.destination;
  std::error_code ignored;
  const bool exists = file.format == Format::zarr
                          ? std::filesystem::is_directory(file.path, ignored) &&
                                !std::filesystem::is_empty(file.path, ignored)
                          : std::filesystem::is_regular_file(file.path, ignored);
  if (is_plain_hdf5(output))
    return std::ranges::count(Hdf5Reader(file.path).datasets(), output.dataset()) > 0;
  try {
    return exists && (!has_manifest(output) || manifest_entry_of(output));
  } catch (const InputError&) {
    return true;
  }
}

std::optional<std::int64_t> first_finished_step(const Output& output) {
  if (is_plain_hdf5(output)) {
    const Hdf5Reader file(output.destination.path);
    if (!file.has_attribute(output.dataset(), "first_step")) return std::nullopt;
    return file.number(output.dataset(), "first_step");
  }
  if (!has_manifest(output) || !has_finished_frame(output, 0)) return std::nullopt;
  return manifest_entry_of(output)->first.step;
}

}  // namespace pinion::io::writing
