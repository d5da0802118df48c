#include "core/io/reading/joined_files.hpp"

#include <algorithm>
#include <cmath>

#include "core/io/base/time_units.hpp"
#include "core/io/variables/chunks.hpp"
#include "core/io/variables/coordinate_search.hpp"
#include "core/io/variables/memory_variable.hpp"
#include "core/io/variables/time_coordinate.hpp"
#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

constexpr const char* unix_time = "seconds since 1970-01-01";

struct TimedFile {
  std::filesystem::path path;
  Coordinate time;
  /// Whether the time is the first axis, and not a scalar coordinate.
  bool has_time_axis = true;
  /// The position of its first frame among those of all files.
  std::int64_t first = 0;
};

std::optional<TimedFile> timed_file(const std::filesystem::path& path, const Variable& variable,
                                    const std::string& clock_name) {
  // Only dates order forecasts with different starts, so the clock's own units are not asked.
  Metadata::Clock clock;
  clock.name = clock_name;
  clock.units = unix_time;
  if (!variable.shape().empty()) {
    if (auto time = time_among(coordinates_of(variable, 0), clock)) return TimedFile{path, *time};
  }
  const std::optional<Coordinate> time = time_among(variable.scalar_coordinates(), clock);
  return time ? std::optional(TimedFile{path, *time, false}) : std::nullopt;
}

/// What all files must share: the axes of one frame.
struct FrameGrid {
  FrameGrid(const Variable& variable, bool has_time_axis) {
    const Shape all = variable.shape();
    for (std::size_t axis = has_time_axis ? 1 : 0; axis < all.size(); ++axis) {
      shape.push_back(all[axis]);
      names.push_back(variable.axis_name(axis));
      coordinates.push_back(variable.coordinate(axis));
    }
  }

  void expect(const FrameGrid& other) const {
    if (other.shape != shape) {
      reject("its frames have the shape {}, but those of the first file have {}",
             to_string(other.shape), to_string(shape));
    }
    // One file may have the coordinates in f32, and another in f64.
    const auto is_close = [](double a, double b) {
      return !(std::abs(a - b) > 1e-6 * std::max(std::abs(a), std::abs(b)) + 1e-12);
    };
    for (std::size_t k = 0; k < shape.size(); ++k) {
      if (coordinates[k] && other.coordinates[k] &&
          !std::ranges::equal(coordinates[k]->values, other.coordinates[k]->values, is_close))
        reject("its {} differs from that of the first file", other.names[k]);
    }
  }

  Shape shape;
  std::vector<std::string> names;
  std::vector<std::optional<Coordinate>> coordinates;
};

/// Gives all files' times the same units: their own if they share them, and otherwise seconds.
void unify_units(std::vector<TimedFile>& files) {
  const TimedFile model = files[0];
  const bool is_dated = has_date(model.time.units);
  // The standard and the proleptic calendar agree in these years, and no other two do.
  const auto century_in = [](const TimedFile& file) {
    return Calendar(file.time.calendar).seconds_between({1900}, {2000});
  };
  const bool are_same = std::ranges::all_of(
      files, [&](const TimedFile& file) { return file.time.units == model.time.units; });
  for (TimedFile& file : files) {
    Coordinate& time = file.time;
    if (is_dated && century_in(file) != century_in(model))
      reject("{} and {} have different calendars", model.path.string(), file.path.string());
    if (are_same) continue;
    if (!parse_time_units(time.units) || has_date(time.units) != is_dated) {
      reject("the files' times have different units, and those of {}, '{}', cannot be converted",
             file.path.string(), time.units);
    }
    const std::string units = is_dated ? unix_time : "s";
    time.values = with_context(file.path.string(), [&] {
      return in_clock_units(time.values, time.units, time.calendar, units);
    });
    time.units = units;
  }
}

class JoinedFiles final : public Variable {
 public:
  JoinedFiles(std::vector<TimedFile> files, FrameGrid grid, Origin origin, FileOpener open_file)
      : files_(std::move(files)),
        grid_(std::move(grid)),
        origin_(origin),
        open_file_(std::move(open_file)) {
    unify_units(files_);
    std::ranges::stable_sort(files_, {}, [](const TimedFile& file) { return file.time.values[0]; });
    time_ = files_[0].time;
    time_.values.clear();
    time_.is_marked_as_time = true;
    for (std::size_t k = 0; k < files_.size(); ++k) {
      const std::vector<double>& times = files_[k].time.values;
      if (k > 0 && times[0] <= time_.values.back()) {
        reject("{} and {} overlap in time, at {}", files_[k - 1].path.string(),
               files_[k].path.string(), text_of(time_, times[0]));
      }
      files_[k].first = std::ssize(time_.values);
      time_.values.insert(time_.values.end(), times.begin(), times.end());
    }
  }

  Shape shape() const override { return joined({std::ssize(time_.values)}, grid_.shape); }
  Origin origin() const override { return origin_; }
  std::string axis_name(std::size_t axis) const override {
    return axis == 0 ? time_.name : grid_.names[axis - 1];
  }
  std::optional<Coordinate> coordinate(std::size_t axis) const override {
    return axis == 0 ? time_ : grid_.coordinates[axis - 1];
  }

  Array read(const Box& box) const override {
    std::optional<Array> values;
    const std::int64_t end = box.first[0] + box.counts[0];
    auto file = std::ranges::upper_bound(files_, box.first[0], {}, &TimedFile::first) - 1;
    for (; file != files_.end() && file->first < end; ++file) {
      Box place = box;
      place.first[0] = std::max(box.first[0], file->first);
      place.counts[0] = std::min(end, file->first + std::ssize(file->time.values)) - place.first[0];
      const Block block{with_context(file->path.string(), [&] { return read_from(*file, place); }),
                        strides_in_c_order(place.counts)};
      if (!values) values = zeros_like(block.values, box.counts);
      if (values->is_complex() != block.values.is_complex())
        reject("some of the files have complex numbers, and others real ones");
      copy_overlap(block, place, *values, box);
    }
    return std::move(*values);
  }

 private:
  Array read_from(const TimedFile& file, Box box) const {
    if (open_ == nullptr || opened_ != &file) {
      open_.reset();
      open_ = open_file_(file.path);
      opened_ = &file;
    }
    const Shape times = file.has_time_axis ? Shape{std::ssize(file.time.values)} : Shape{};
    if (open_->shape() != joined(times, grid_.shape)) reject("it has changed since it was opened");
    box.first[0] -= file.first;
    if (!file.has_time_axis) {
      box.first.erase(box.first.begin());
      box.counts.erase(box.counts.begin());
    }
    return in_f64(open_->read(box));
  }

  std::vector<TimedFile> files_;
  FrameGrid grid_;
  Origin origin_;
  FileOpener open_file_;
  Coordinate time_;
  mutable std::unique_ptr<Variable> open_;
  mutable const TimedFile* opened_ = nullptr;
};

}  // namespace

std::unique_ptr<Variable> join_in_time(const std::vector<std::filesystem::path>& files,
                                       FileOpener open_file, const std::string& clock) {
  std::vector<TimedFile> timed;
  std::optional<FrameGrid> grid;
  Origin origin = Origin::numbers;
  bool is_the_time = false;
  for (const std::filesystem::path& path : files) {
    with_context(path.string(), [&] {
      const std::unique_ptr<Variable> variable = open_file(path);
      std::optional<TimedFile> file = timed_file(path, *variable, clock);
      if (!file && grid) reject("it has no time, but the first file has one");
      if (!file) return;
      const std::vector<double>& times = file->time.values;
      if (times.empty() || !std::ranges::all_of(times, [](double t) { return std::isfinite(t); }))
        reject("its {} is empty, or has missing values", file->time.name);
      const FrameGrid own(*variable, file->has_time_axis);
      if (!grid) grid = own;
      grid->expect(own);
      origin = variable->origin();
      is_the_time = file->has_time_axis && variable->is_coordinate() &&
                    variable->axis_name(0) == file->time.name;
      timed.push_back(std::move(*file));
    });
    if (!grid) return nullptr;
  }
  auto all = std::make_unique<JoinedFiles>(std::move(timed), *grid, origin, std::move(open_file));
  if (!is_the_time) return all;
  // The stored times may have other units in each file.
  return std::make_unique<MemoryVariable>(Array(all->shape(), all->coordinate(0)->values), origin);
}

}  // namespace pinion::io
