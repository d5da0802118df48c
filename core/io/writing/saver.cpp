#include "core/io/writing/saver.hpp"

#include <utility>

#include "core/fields/encoding.hpp"
#include "core/io/base/npy.hpp"
#include "core/io/base/text_output.hpp"
#include "core/io/hdf5/hdf5_writer.hpp"
#include "core/io/pictures/image.hpp"
#include "core/io/pictures/video.hpp"
#include "core/io/writing/vtk.hpp"
#include "core/support/first_failure.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

std::optional<Format> format_of(const std::filesystem::path& path) {
  const std::map<std::string, Format> formats{{".npy", Format::npy},   {".csv", Format::csv},
                                              {".h5", Format::hdf5},   {".hdf5", Format::hdf5},
                                              {".vti", Format::vti},   {".png", Format::png},
                                              {".mp4", Format::video}, {".gif", Format::video}};
  const auto found = formats.find(lowercase(path.extension().string()));
  return found != formats.end() ? std::optional(found->second) : std::nullopt;
}

class NpySeries final : public Series {
 public:
  NpySeries(const Output& output, Durability durability)
      : file_(output.destination.path),
        durability_(durability),
        each_(output.frame_type().array_shape()),
        type_(npy_type(output.frame_type(), output.frame_encoding())) {
    file_.append(header());
  }

  void append(const ConstView& frame, std::int64_t /*time*/) override {
    file_.append(as_text(frame.bytes()));
    ++frames_;
  }

  void finish() override {
    file_.overwrite_start(header());
    file_.commit(durability_);
  }

 private:
  std::string header() const { return npy_header(joined({frames_}, each_), type_); }

  AtomicFile file_;
  Durability durability_;
  Shape each_;
  std::string type_;
  std::int64_t frames_ = 0;
};

class CsvSeries final : public Series {
 public:
  CsvSeries(const Output& output, Durability durability)
      : file_(output.destination.path), durability_(durability) {
    file_.append("step," + csv_names(output.field.name, output.field.type.array_shape()) + '\n');
  }

  void append(const ConstView& frame, std::int64_t time) override {
    file_.append(fmt::format("{},{}\n", time, to_csv(frame, frame.size())));
  }

  void finish() override { file_.commit(durability_); }

 private:
  AtomicFile file_;
  Durability durability_;
};

class Hdf5Series final : public Series {
 public:
  Hdf5Series(Hdf5Writer& file, std::string dataset, std::int64_t every)
      : file_(file), dataset_(std::move(dataset)), every_(every) {}

  void append(const ConstView& frame, std::int64_t time) override {
    if (frames_ == 0) first_ = time;
    last_ = time;
    file_.append(dataset_, frames_++, frame);
  }

  void finish() override {
    file_.set(dataset_, "first_step", first_);
    file_.set(dataset_, "every", every_);
    if (last_ != first_ + (frames_ - 1) * every_) file_.set(dataset_, "last_step", last_);
  }

 private:
  Hdf5Writer& file_;
  std::string dataset_;
  std::int64_t every_;
  std::int64_t first_ = 0;
  std::int64_t last_ = 0;
  std::int64_t frames_ = 0;
};

class VideoSeries final : public Series {
 public:
  VideoSeries(const Output& output, Durability durability)
      : video_(output.destination.path, output.frame_type().shape, output.frames_per_second),
        durability_(durability) {}

  void append(const ConstView& frame, std::int64_t /*time*/) override {
    video_.append(as_text(frame.bytes()));
  }
  void finish() override { video_.finish().commit(durability_); }

 private:
  VideoWriter video_;
  Durability durability_;
};

}  // namespace

Destination::Destination(const std::string& name) : path(name) {
  for (std::size_t colon = name.find(':'); colon != std::string::npos && dataset.empty();
       colon = name.find(':', colon + 1)) {
    if (format_of(name.substr(0, colon)) != Format::hdf5) continue;
    path = name.substr(0, colon);
    dataset = (name[colon + 1] == '/' ? "" : "/") + name.substr(colon + 1);
  }
  const std::optional<Format> known = format_of(path);
  if (!known)
    reject("cannot write {}: the name must end in .npy, .csv, .h5, .vti, .png, .mp4 or .gif", name);
  format = *known;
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

ConstView Output::frame_of(const Array& value, Image& picture) const {
  if (destination.format != Format::video) return view_of(value, field.type);
  picture = render(value, field.type, style);
  if (picture.channels == 1) {
    picture.samples.resize(3 * picture.samples.size());
    for (std::size_t i = picture.samples.size(); i-- > 0;)
      picture.samples[i] = picture.samples[i / 3];
  }
  return {frame_type(), frame_encoding(),
          reinterpret_cast<const std::byte*>(picture.samples.data())};
}

void check_output(const Output& output, bool is_series) {
  const Format format = output.destination.format;
  with_context("cannot write " + output.destination.path.string(), [&] {
    if (is_picture(format)) image_shape(output.field.type, output.style);
    if (format == Format::vti && output.field.type.shape.size() > 3)
      reject(
          "VTK holds at most 3 axes, but this is a {}; save a slice of it, or a .npy or HDF5 file",
          to_string(output.field.type));
    if (is_series && (format == Format::png || format == Format::vti))
      reject(
          "an image holds one time; put {{step}} in the name, or save a .npy, HDF5 or video file");
    if (format != Format::video) return;
    if (!is_series)
      reject("a video is one file of many times; give it an interval, as {}@10, and no {{step}}",
             output.field.name);
    check_video_output(output.destination.path, output.frames_per_second);
  });
}

Saver::Saver(Durability durability) : durability_(durability) {}

Saver::~Saver() = default;

Hdf5Writer& Saver::hdf5_for(const Destination& destination) {
  const std::filesystem::path key = resolved_path(destination.path);
  if (versions_.contains(key) && versions_.at(key) != version_of_file(key)) kept_.insert(key);
  if (!hdf5_files_.contains(key))
    hdf5_files_.emplace(
        key, std::make_unique<Hdf5Writer>(destination.path,
                                          !destination.dataset.empty() || kept_.contains(key)));
  return *hdf5_files_.at(key);
}

void Saver::save(const Output& output, const Array& value, std::int64_t time) {
  const ConstView view = view_of(value, output.field.type);
  const auto write_whole = [&](const auto& fill) {
    AtomicFile file(output.destination.path);
    fill(file);
    file.commit(durability_);
  };
  switch (output.destination.format) {
    case Format::npy:
      return write_whole([&](AtomicFile& file) {
        file.append(npy_header(value.shape(), npy_type(value)));
        file.append(as_text(value.bytes()));
      });
    case Format::csv:
      return write_whole([&](AtomicFile& file) {
        file.append(to_csv(view, value.shape().empty() ? 1 : value.size() / value.shape()[0]) +
                    '\n');
      });
    case Format::hdf5: {
      Hdf5Writer& file = hdf5_for(output.destination);
      file.write(output.dataset(), view);
      return file.set(output.dataset(), "step", time);
    }
    case Format::vti:
      return write_whole([&](AtomicFile& file) { write_vti(file, output.field.name, view, time); });
    case Format::png:
      return write_whole([&](AtomicFile& file) {
        file.append(to_png(render(value, output.field.type, output.style)));
      });
    case Format::video: break;
  }
  throw Error(output.destination.path.string() + " cannot hold a single time");
}

std::unique_ptr<Series> Saver::open(const Output& output, std::int64_t every) {
  switch (output.destination.format) {
    case Format::npy: return std::make_unique<NpySeries>(output, durability_);
    case Format::csv: return std::make_unique<CsvSeries>(output, durability_);
    case Format::hdf5:
      return std::make_unique<Hdf5Series>(hdf5_for(output.destination), output.dataset(), every);
    case Format::video: return std::make_unique<VideoSeries>(output, durability_);
    case Format::vti:
    case Format::png: break;
  }
  throw Error(output.destination.path.string() + " cannot hold a series");
}

void Saver::commit() {
  FirstFailure failure;
  for (const auto& entry : std::exchange(hdf5_files_, {}))
    failure.attempt([&] { entry.second->commit(durability_); });
  failure.throw_any();
}

}  // namespace pinion::io
