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

class NpySeries final : public Series {
 public:
  NpySeries(const Output& output, Durability durability)
      : file_(output.destination.path),
        durability_(durability),
        each_(output.frame_type().array_shape()),
        type_(npy_type(output.frame_type(), output.frame_encoding())) {
    file_.append(header());
  }

  void append(const ConstView& frame, const Moment& /*moment*/) override {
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

  void append(const ConstView& frame, const Moment& moment) override {
    const std::int64_t time = moment.step;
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

  void append(const ConstView& frame, const Moment& moment) override {
    const std::int64_t time = moment.step;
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

  void append(const ConstView& frame, const Moment& /*moment*/) override {
    video_.append(as_text(frame.bytes()));
  }
  void finish() override { video_.finish().commit(durability_); }

 private:
  VideoWriter video_;
  Durability durability_;
};

}  // namespace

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

void Saver::save(const Output& output, const Array& value, const Moment& moment) {
  const std::int64_t time = moment.step;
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
    default: break;
  }
  throw Error(output.destination.path.string() + " cannot hold a single time");
}

std::unique_ptr<Series> Saver::open(const Output& output) {
  switch (output.destination.format) {
    case Format::npy: return std::make_unique<NpySeries>(output, durability_);
    case Format::csv: return std::make_unique<CsvSeries>(output, durability_);
    case Format::hdf5:
      return std::make_unique<Hdf5Series>(hdf5_for(output.destination), output.dataset(),
                                          output.every.value_or(1));
    case Format::video: return std::make_unique<VideoSeries>(output, durability_);
    default: break;
  }
  throw Error(output.destination.path.string() + " cannot hold a series");
}

std::vector<std::string> Saver::plan(const std::vector<Output>& /*outputs*/) { return {}; }

void Saver::commit() {
  FirstFailure failure;
  for (const auto& entry : std::exchange(hdf5_files_, {}))
    failure.attempt([&] { entry.second->commit(durability_); });
  failure.throw_any();
}

}  // namespace pinion::io
