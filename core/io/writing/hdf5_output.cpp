// Writes plain HDF5: a dataset for each field, wherever its output says.
#include <algorithm>
#include <pinion/version.hpp>

#include "core/io/hdf5/hdf5_reader.hpp"
#include "core/io/hdf5/hdf5_scales.hpp"
#include "core/io/hdf5/hdf5_writer.hpp"
#include "core/io/writing/attributes.hpp"
#include "core/io/writing/layout.hpp"
#include "core/io/writing/shared_file.hpp"
#include "core/support/file_lock.hpp"

namespace pinion::io::writing {
namespace {

AttributeList time_attributes_of(const Record& record) {
  const Timeline& moments = record.moments;
  if (!record.is_series) return attributes_of(moments.at(0), record.output);
  const std::optional<std::int64_t> every = record.output.every;
  const std::int64_t first = moments.step(0);
  const std::int64_t last = moments.step(moments.size() - 1);
  AttributeList attributes{{"first_step", first}};
  if (every) attributes.emplace_back("every", *every);
  if (!every || last != first + (moments.size() - 1) * *every)
    attributes.emplace_back("last_step", last);
  return attributes;
}

bool declares_coordinates(const Metadata& metadata) {
  return !metadata.axes.empty() || metadata.clock ||
         (metadata.members && !metadata.members->sweeps.empty());
}

/// Adds the attributes and dimension scales, once all datasets are in the file.
class Hdf5Describer {
 public:
  /// `earlier` reads the file of which `file` has kept the datasets, or is null.
  Hdf5Describer(Hdf5Writer& file, const Hdf5Reader* earlier, std::vector<Record*> records)
      : file_(file), earlier_(earlier), records_(std::move(records)) {}

  void describe(const RunInfo& run) {
    const AttributeList provenance = provenance_of(run);
    const bool is_all_new = earlier_ == nullptr || replaces_all_earlier_data();
    const bool is_recorded = is_all_new || earlier_has("/", provenance);
    if (is_all_new) file_.set("/", provenance, Hdf5Writer::variable);
    std::map<std::string, std::vector<Record*>> groups;
    for (Record* record : records_) {
      file_.set(record->array,
                time_attributes_of(*record) + description_of(record->output) +
                    (is_recorded ? AttributeList{} : provenance),
                Hdf5Writer::variable);
      groups[record->array.substr(0, record->array.rfind('/') + 1)].push_back(record);
    }
    if (!declares_coordinates(run.metadata)) return;
    for (const auto& [group, records] : groups) add_scales(group, records);
  }

 private:
  bool is_written(const std::string& dataset) const {
    return std::ranges::count(records_, dataset, &Record::array) > 0;
  }

  std::string earlier_text(const std::string& object, const std::string& name) const {
    return earlier_->attribute(object, name).value_or(Attribute{}).text;
  }

  bool earlier_has(const std::string& object, const AttributeList& texts) const {
    return std::ranges::all_of(texts, [&](const auto& text) {
      return AttributeValue(earlier_text(object, text.first)) == text.second;
    });
  }

  /// The root's attributes may be replaced only if they describe no data that stays.
  bool replaces_all_earlier_data() const {
    const bool has_users_attributes =
        !earlier_->attributes("/").empty() && !earlier_text("/", "source").starts_with("Pinion ");
    return !has_users_attributes &&
           std::ranges::all_of(earlier_->datasets(), [&](const std::string& dataset) {
             return is_written(dataset) || earlier_->has_attribute(dataset, own_scale_mark);
           });
  }

  bool is_earlier_scale(const std::string& dataset, const CoordinateArray& coordinate) const {
    if (earlier_ == nullptr || is_written(dataset) ||
        !earlier_->has_attribute(dataset, own_scale_mark) ||
        earlier_->shape_of(dataset) != coordinate.shape ||
        !earlier_has(dataset, coordinate.attributes))
      return false;
    for (const char* name : {"units", "calendar"}) {
      if (earlier_->has_attribute(dataset, name) &&
          std::ranges::count(coordinate.attributes, name, &AttributeList::value_type::first) == 0)
        return false;
    }
    const std::int64_t rows = coordinate.shape[0];
    const std::int64_t each = element_count(coordinate.shape) / rows;
    for (std::int64_t first = 0, run = ceil_div(1 << 16, each); first < rows; first += run) {
      const Array values = earlier_->read_band(dataset, {first, std::min(run, rows - first)});
      if (!coordinate.has_values(first * each, values)) return false;
    }
    return true;
  }

  /// Puts the scales beside their datasets. An equal scale that is already there is shared.
  void add_scales(const std::string& group, const std::vector<Record*>& records) {
    const Layout layout(records, Layout::as_attributes,
                        [&](const std::string& name, const CoordinateArray& coordinate) {
                          return file_.has(group + name) &&
                                 !is_earlier_scale(group + name, coordinate);
                        });
    for (const Dimension& dimension : layout.dimensions()) {
      for (const CoordinateArray& coordinate : dimension.coordinates) {
        const std::string scale = group + coordinate.array;
        if (file_.has(scale)) continue;
        dimension.write(
            coordinate, records[0]->output.compression,
            [&](const ArraySpec& spec, auto bytes) { file_.write(scale, spec, bytes); });
        file_.make_scale(scale, coordinate.name);
        file_.set(scale, coordinate.attributes, Hdf5Writer::variable);
        file_.set(scale, own_scale_mark, "Pinion " + std::string(version()), Hdf5Writer::variable);
      }
    }
    for (const FieldLayout& field : layout.fields()) {
      for (std::size_t axis = 0; axis < field.dimensions.size(); ++axis) {
        for (const CoordinateArray& coordinate : field.dimensions[axis]->coordinates)
          file_.attach_scale(field.record->array, axis, group + coordinate.array);
      }
    }
  }

  Hdf5Writer& file_;
  const Hdf5Reader* earlier_;
  std::vector<Record*> records_;
};

class Hdf5File final : public SharedFile {
 public:
  using SharedFile::SharedFile;

 private:
  void store(Record& record, const Frame& frame) override {
    if (record.array.empty()) record.array = record.output.dataset();
    file_.write(record.array, record.spec(), frame.bytes);
  }

  void complete(Durability durability) override {
    const FileLock lock(path_, FileLock::wait);
    if (!file_.is_outdated()) return publish(file_, keeps_datasets_, durability);
    file_.finish();
    Hdf5Writer merged(path_, Hdf5Writer::add_to_file);
    merged.copy_datasets_from(file_);
    publish(merged, true, durability);
  }

  void publish(Hdf5Writer& file, bool keeps_datasets, Durability durability) {
    std::optional<Hdf5Reader> earlier;
    if (keeps_datasets && is_hdf5(path_)) earlier.emplace(path_);
    Hdf5Describer(file, earlier ? &*earlier : nullptr, records()).describe(run());
    file.finish().commit(durability);
  }

  std::filesystem::path path_ = target().destination.path;
  bool keeps_datasets_ = target().keeps_fields || version_of_file(path_) != target().original;
  Hdf5Writer file_{path_, keeps_datasets_ ? Hdf5Writer::add_to_file : Hdf5Writer::new_file};
};

}  // namespace

std::unique_ptr<SharedFile> make_hdf5_file(Target target) {
  return std::make_unique<Hdf5File>(std::move(target));
}

}  // namespace pinion::io::writing
