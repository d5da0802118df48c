#include "core/io/writing/saver.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "core/fields/encoding.hpp"
#include "core/io/base/npy.hpp"
#include "core/io/base/text_output.hpp"
#include "core/io/pictures/image.hpp"
#include "core/io/pictures/video.hpp"
#include "core/io/writing/finished_file.hpp"
#include "core/io/writing/png_text.hpp"
#include "core/io/writing/shared_file.hpp"
#include "core/io/writing/vtk_grid.hpp"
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

  void append(const Frame& frame, const Moment& /*moment*/) override {
    frame.bytes.for_each_part([&](auto part) { file_.append(as_text(part)); });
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
    std::string header = "step,";
    const std::optional<Metadata::Clock>& clock = output.run->metadata.clock;
    if (clock && clock->name != output.field.name) {
      clock_ = Array::zeros(clock->differs_by_member ? Shape{output.clock_values()} : Shape{},
                            output.precision);
      header += csv_names(clock->name, clock_->shape()) + ',';
    }
    file_.append(header + csv_names(output.field.name, output.field.type.array_shape()) + '\n');
  }

  void append(const Frame& frame, const Moment& moment) override {
    std::vector<std::byte> buffer;
    const ConstView values = frame.view(buffer);
    file_.append(fmt::format("{},{}{}\n", moment.step, cells_of_clock(moment),
                             to_csv(values, values.size())));
  }

  void finish() override { file_.commit(durability_); }

 private:
  std::string cells_of_clock(const Moment& moment) {
    if (!clock_) return {};
    const std::size_t count = clock_->size();
    for (std::size_t k = 0; k < count; ++k)
      clock_->set(k, moment.clock.size() == count ? moment.clock[k] : std::nan(""));
    return to_csv(view_of(*clock_, {clock_->shape()}), count) + ',';
  }

  AtomicFile file_;
  Durability durability_;
  /// The clock's values in the run's precision, if it has columns.
  std::optional<Array> clock_;
};

class SharedSeries final : public Series {
 public:
  SharedSeries(writing::SharedFile& file, const Output& output)
      : file_(file), record_(file.add(output, true)) {}

  void append(const Frame& frame, const Moment& moment) override {
    file_.write(record_, frame, moment);
  }
  void finish() override { record_.is_complete = true; }

 private:
  writing::SharedFile& file_;
  writing::Record& record_;
};

class VideoSeries final : public Series {
 public:
  VideoSeries(const Output& output, Durability durability)
      : video_(output.destination.path, output.frame_type().shape, output.frames_per_second),
        durability_(durability) {}

  void append(const Frame& frame, const Moment& /*moment*/) override {
    frame.bytes.for_each_part([&](auto part) { video_.append(as_text(part)); });
  }
  void finish() override { video_.finish().commit(durability_); }

 private:
  VideoWriter video_;
  Durability durability_;
};

std::unique_ptr<writing::SharedFile> make_shared_file(writing::Target target) {
  switch (target.destination.format) {
    case Format::netcdf: return make_netcdf_file(std::move(target));
    case Format::zarr: return make_zarr_store(std::move(target));
    case Format::vtkhdf: return make_vtkhdf_file(std::move(target));
    case Format::vti: return make_vti_file(std::move(target));
    default: return make_hdf5_file(std::move(target));
  }
}

/// Adds the fields of an existing file that none of its outputs replaces. Warns of the attributes
/// that cannot be kept.
void add_kept_fields(std::vector<Output>& outputs, std::vector<std::string>& warnings) {
  const Destination file = outputs[0].destination;
  const auto earlier = writing::open_to_keep(file, true);
  if (!earlier) return;
  std::set<std::string> lost;
  earlier->added_attributes(lost);
  for (const writing::FinishedField& field : earlier->fields()) {
    earlier->added_attributes(field, lost);
    if (std::ranges::count(outputs, field.output.name(), &Output::name) == 0)
      outputs.push_back(field.output);
  }
  if (lost.empty()) return;
  warnings.push_back(fmt::format("{} will lose attributes that Pinion cannot copy: {}",
                                 file.path.string(), fmt::join(lost, ", ")));
}

}  // namespace

void check_writable(const Destination& destination) {
  if (destination.format == Format::zarr) return writing::check_zarr_path(destination.path);
  AtomicFile::check_writable(destination.path);
}

bool can_keep_data_of(const Destination& destination) {
  if (destination.format == Format::hdf5) return true;
  return can_be_added_to(destination.format) && writing::open_to_keep(destination, false);
}

Saver::Saver(Durability durability) : durability_(durability) {}

Saver::~Saver() = default;

bool Saver::keeps_fields_of(const Destination& destination) const {
  return can_be_added_to(destination.format) &&
         (!destination.dataset.empty() || kept_.contains(resolved_path(destination.path)));
}

std::vector<std::string> Saver::plan(const std::vector<Output>& outputs) {
  planned_.clear();
  for (const Output& output : outputs) {
    const Destination& file = output.destination;
    if (!holds_several_fields(file.format)) continue;
    planned_[resolved_path(file.path)].push_back(output);
    if (!file.dataset.empty()) keep_datasets_of(file.path);
  }
  std::vector<std::string> warnings;
  for (auto& [path, fields] : planned_) {
    const Destination file = fields[0].destination;
    if (file.format != Format::hdf5 && keeps_fields_of(file)) add_kept_fields(fields, warnings);
    if (file.format != Format::vti && file.format != Format::vtkhdf) continue;
    const writing::VtkGrid grid(fields);
    for (const std::string& warning : grid.warnings)
      warnings.push_back(file.path.string() + ": " + warning);
  }
  return warnings;
}

writing::SharedFile& Saver::shared_file_for(const Destination& destination) {
  const std::filesystem::path key = resolved_path(destination.path);
  if (!shared_files_.contains(key)) {
    const FileVersion original = versions_.contains(key) ? versions_.at(key) : version_of_file(key);
    shared_files_.emplace(key, make_shared_file({destination, keeps_fields_of(destination),
                                                 original, planned_[key]}));
  }
  return *shared_files_.at(key);
}

void Saver::save(const Output& output, const Frame& frame, const Moment& moment) {
  const Format format = output.destination.format;
  if (holds_several_fields(format)) {
    writing::SharedFile& shared = shared_file_for(output.destination);
    writing::Record& record = shared.add(output, false);
    record.output.precision = frame.precision();
    shared.write(record, frame, moment);
    record.is_complete = true;
    return;
  }
  if (format == Format::video)
    throw Error(output.destination.path.string() + " cannot hold a single time");
  AtomicFile file(output.destination.path);
  const Shape shape = frame.type.array_shape();
  std::vector<std::byte> buffer;
  if (format == Format::npy) {
    file.append(npy_header(shape, npy_type(frame.type, frame.encoding)));
    frame.bytes.for_each_part([&](auto part) { file.append(as_text(part)); });
  } else if (format == Format::csv) {
    file.append(to_csv(frame.view(buffer), shape.empty() ? 1 : element_count(shape) / shape[0]) +
                '\n');
  } else {
    const Image picture = render(frame.view(buffer).to_array(), frame.type, output.style);
    file.append(writing::with_text_chunks(to_png(picture), output, moment));
  }
  file.commit(durability_);
}

std::unique_ptr<Series> Saver::open(const Output& output) {
  const Format format = output.destination.format;
  if (format == Format::npy) return std::make_unique<NpySeries>(output, durability_);
  if (format == Format::csv) return std::make_unique<CsvSeries>(output, durability_);
  if (format == Format::video) return std::make_unique<VideoSeries>(output, durability_);
  if (!can_be_added_to(format))
    throw Error(output.destination.path.string() + " cannot hold a series");
  return std::make_unique<SharedSeries>(shared_file_for(output.destination), output);
}

void Saver::abandon(const std::filesystem::path& path) { shared_files_.erase(resolved_path(path)); }

void Saver::commit() {
  FirstFailure failure;
  for (const auto& entry : std::exchange(shared_files_, {}))
    failure.attempt([&] { entry.second->commit(durability_); });
  failure.throw_any();
}

}  // namespace pinion::io
