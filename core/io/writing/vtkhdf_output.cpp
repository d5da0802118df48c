// Writes image data as VTKHDF 2.0. VTK reads the group /VTKHDF, and /Pinion has the coordinates.
#include <algorithm>
#include <cmath>
#include <utility>

#include "core/fields/encoding.hpp"
#include "core/io/hdf5/hdf5_writer.hpp"
#include "core/io/writing/attributes.hpp"
#include "core/io/writing/layout.hpp"
#include "core/io/writing/manifest.hpp"
#include "core/io/writing/shared_file.hpp"
#include "core/io/writing/vtk_grid.hpp"
#include "core/support/file_lock.hpp"

namespace pinion::io::writing {
namespace {

/// Goes through the steps at which any series has a frame.
class MergedSteps {
 public:
  explicit MergedSteps(std::vector<Record*> records)
      : records_(std::move(records)), passed_(records_.size()) {}

  /// Moves to the next step. Returns false at the end.
  bool advance() {
    std::optional<Moment> next;
    for (std::size_t k = 0; k < records_.size(); ++k) {
      if (has_more(k) && (!next || records_[k]->moments.step(passed_[k]) < next->step))
        next = records_[k]->moments.at(passed_[k]);
    }
    if (!next) return false;
    moment_ = std::move(*next);
    for (std::size_t k = 0; k < records_.size(); ++k) {
      if (has_more(k) && records_[k]->moments.step(passed_[k]) == moment_.step) ++passed_[k];
    }
    return true;
  }

  const Moment& moment() const { return moment_; }
  /// Returns a record's latest frame so far, or its first if it has had none.
  std::int64_t frame_of(std::size_t record) const {
    return std::max<std::int64_t>(passed_[record] - 1, 0);
  }

 private:
  bool has_more(std::size_t k) const {
    return records_[k]->is_series && passed_[k] < records_[k]->moments.size();
  }

  std::vector<Record*> records_;
  std::vector<std::int64_t> passed_;
  Moment moment_;
};

/// VTK finds a step by its time, so the times must rise.
bool has_rising_clock(const std::vector<Record*>& records) {
  double latest = -HUGE_VAL;
  for (MergedSteps steps(records); steps.advance();) {
    const std::vector<double>& clock = steps.moment().clock;
    if (clock.size() != 1 || !std::isfinite(clock[0]) || clock[0] <= latest) return false;
    latest = clock[0];
  }
  return true;
}

class VtkHdfFile final : public SharedFile {
 public:
  using SharedFile::SharedFile;

 private:
  /// The arrays of a file with one step must lack the axis of time. So first frames are held back
  /// until the file has a second step, or is complete.
  void store(Record& record, const Frame& frame) override {
    if (!grid_ && record.moments.size() == 0) {
      held_.emplace_back(&record, lasting_copy(frame, target().destination.path));
      return;
    }
    if (!grid_) start(true);
    write_frame(record, frame);
  }

  void start(bool has_steps) {
    has_steps_ = has_steps;
    std::vector<Output> outputs = target().planned;
    for (const Record* record : records()) outputs.push_back(record->output);
    grid_.emplace(outputs);
    for (const char* group : {"VTKHDF", "VTKHDF/PointData", "VTKHDF/FieldData", "Pinion"})
      file_.add_group(group);
    for (const auto& [record, frame] : std::exchange(held_, {})) write_frame(*record, frame);
  }

  /// VTK leaves out the axes of length 1. Its earlier releases keep x, which the later ones take
  /// for the components of a scalar. No dataset may be without axes.
  Shape shape_of_points(std::int64_t components) const {
    const auto [x, y, z] = grid_->points;
    Shape shape{z, y};
    std::erase(shape, 1);
    if (x > 1 || components == 1 || (shape.empty() && !has_steps_)) shape.push_back(x);
    return shape;
  }

  /// Field data has one tuple for each step, so there all of a frame's numbers are components.
  ArraySpec spec_of(Numeric numeric, Shape points, std::int64_t components,
                    bool is_on_points) const {
    if (has_steps_ && !is_on_points) components *= element_count(std::exchange(points, {}));
    if (components > 1) points.push_back(components);
    return {numeric, points, has_steps_};
  }

  void write_frame(Record& record, const Frame& frame) {
    const Output& output = record.output;
    if (record.array.empty())
      record.array =
          std::string(grid_->has_on_points(output) ? vtkhdf_points : vtkhdf_fields) + output.name();
    const bool is_on_points = record.array.starts_with(vtkhdf_points);
    const FieldType type = is_on_points ? vtk_type_of(output) : output.field.type;
    const std::int64_t components = vtk_components_of(type);
    ArraySpec spec = spec_of(numeric_of(frame.encoding),
                             is_on_points ? shape_of_points(components) : Shape{type.points()},
                             components, is_on_points);
    spec.compression = output.compression;
    file_.write(record.array, spec, (is_on_points ? to_vtk_order(frame, output) : frame).bytes);
  }

  std::string unused_field_data(const std::string& name) {
    return unused_name(std::string(vtkhdf_fields) + portable_name(name),
                       [&](const std::string& array) { return file_.has(array); });
  }

  /// Adds field data that is the same at every step.
  template <class Number>
  std::string add_constant(const std::string& name, const std::vector<Number>& values) {
    const Numeric numeric = std::is_integral_v<Number> ? Numeric::int64 : Numeric::float64;
    std::string array = unused_field_data(name);
    file_.write(array, spec_of(numeric, {std::ssize(values)}, 1, false),
                std::as_bytes(std::span(values)));
    return array;
  }

  template <class Number>
  void append_column(const std::string& array, std::vector<Number>& values) {
    const Numeric numeric = std::is_integral_v<Number> ? Numeric::int64 : Numeric::float64;
    file_.write(array, {numeric, {}, true, 1}, std::as_bytes(std::span(values)));
    values.clear();
  }

  /// Writes the times, and for each array the frame that it shows at each.
  void write_steps(const std::vector<Record*>& all, const std::vector<std::string>& constants) {
    for (const char* group : {"", "/PointDataOffsets", "/FieldDataOffsets"})
      file_.add_group(std::string("VTKHDF/Steps") + group);
    const std::string step_array = unused_field_data("step");
    std::vector<std::string> arrays;
    for (const Record* record : all) arrays.push_back(record->array);
    arrays.insert(arrays.end(), constants.begin(), constants.end());
    arrays.push_back(step_array);

    const bool has_clock = has_rising_clock(all);
    std::vector<double> times;
    std::vector<std::int64_t> steps;
    std::vector<std::vector<std::int64_t>> offsets(arrays.size());
    const auto flush = [&] {
      append_column("VTKHDF/Steps/Values", times);
      append_column(step_array, steps);
      for (std::size_t k = 0; k < arrays.size(); ++k)
        append_column(offsets_of(arrays[k]), offsets[k]);
    };
    std::int64_t count = 0;
    for (MergedSteps merged(all); merged.advance(); ++count) {
      if (times.size() == 1 << 14) flush();
      const Moment& moment = merged.moment();
      times.push_back(has_clock ? moment.clock[0] : static_cast<double>(moment.step));
      steps.push_back(moment.step);
      for (std::size_t k = 0; k + 1 < arrays.size(); ++k)
        offsets[k].push_back(k < all.size() ? merged.frame_of(k) : 0);
      offsets.back().push_back(count);
    }
    flush();
    file_.set("VTKHDF/Steps", "NSteps", count);
    if (const std::optional<Metadata::Clock>& clock = run().metadata.clock; clock && has_clock)
      file_.set("VTKHDF/Steps/Values", clock_units_of(run()) + description("", clock->name),
                Hdf5Writer::variable);
  }

  static std::string offsets_of(const std::string& array) {
    return (array.starts_with(vtkhdf_points) ? "VTKHDF/Steps/PointDataOffsets"
                                             : "VTKHDF/Steps/FieldDataOffsets") +
           array.substr(array.rfind('/'));
  }

  void write_grid() {
    const auto [x, y, z] = grid_->points;
    using Reals = std::vector<double>;
    file_.set("VTKHDF", {{"Version", Shape{2, 0}},
                         {"Type", "ImageData"},
                         {"WholeExtent", Shape{0, x - 1, 0, y - 1, 0, z - 1}},
                         {"Origin", Reals(grid_->origin.begin(), grid_->origin.end())},
                         {"Spacing", Reals(grid_->spacing.begin(), grid_->spacing.end())},
                         {"Direction", Reals{1, 0, 0, 0, 1, 0, 0, 0, 1}}});
  }

  void describe_fields(const std::vector<Record*>& all) {
    std::set<std::string> active;
    for (Record* record : all) {
      const Output& output = record->output;
      AttributeList attributes = description_of(output) + provenance_apart_from(run(), *output.run);
      if (!record->is_series)
        attributes = attributes + attributes_of(record->moments.at(0), output);
      file_.set(record->array, attributes + record->added[""], Hdf5Writer::variable);
      const std::string kind = vtk_attribute_of(output);
      if (record->array.starts_with(vtkhdf_points) && active.insert(kind).second)
        file_.set(record->array, "Attribute", kind);
    }
  }

  void write_coordinates(const Layout& layout) {
    for (const Dimension& dimension : layout.dimensions()) {
      for (const CoordinateArray& coordinate : dimension.coordinates) {
        const std::string array = "Pinion/" + coordinate.array;
        dimension.write(coordinate, 0, [&](const ArraySpec& spec, auto bytes) {
          file_.write(array, spec, bytes);
        });
        file_.set(array, coordinate.attributes + layout.added_to(coordinate, dimension),
                  Hdf5Writer::variable);
      }
    }
  }

  void complete(Durability durability) override {
    const FileLock lock(target().destination.path, FileLock::wait);
    add_earlier_fields();
    const std::vector<Record*> all = records();
    if (MergedSteps merged(all); !grid_) start(merged.advance() && merged.advance());
    write_grid();
    describe_fields(all);
    std::vector<std::string> constants;
    for (const Metadata::Axis& axis : grid_->listed)
      constants.push_back(add_constant(axis.name, axis.values));
    if (has_steps_) {
      write_steps(all, constants);
    } else {
      const Moment moment = all[0]->moments.at(0);
      add_constant("TimeValue", std::vector{vtk_time_of(moment)});
      add_constant("step", std::vector{moment.step});
    }
    const Layout layout(all, Layout::as_attributes);
    write_coordinates(layout);
    file_.set("/", provenance_of(run()) + added_attributes(), Hdf5Writer::variable);
    file_.set("/", manifest_attribute, manifest_text(layout, run(), "Pinion/"),
              Hdf5Writer::variable);
    file_.finish().commit(durability);
  }

  Hdf5Writer file_{target().destination.path, Hdf5Writer::new_file};
  std::vector<std::pair<Record*, Frame>> held_;
  std::optional<VtkGrid> grid_;
  bool has_steps_ = false;
};

}  // namespace

std::unique_ptr<SharedFile> make_vtkhdf_file(Target target) {
  return std::make_unique<VtkHdfFile>(std::move(target));
}

}  // namespace pinion::io::writing
