#include "core/io/writing/finished_file.hpp"

#include <algorithm>

#include "core/io/base/input_stream.hpp"
#include "core/io/hdf5/hdf5_reader.hpp"
#include "core/io/writing/vtk_grid.hpp"
#include "core/io/zarr/zarr_reader.hpp"
#include "core/support/messages.hpp"

namespace pinion::io::writing {
namespace {

bool is_of_its_format(const Destination& file) {
  std::error_code ignored;
  if (file.format == Format::zarr) return is_zarr(file.path);
  return std::filesystem::is_regular_file(file.path, ignored) &&
         (is_hdf5(file.path) || InputStream(file.path).take(3) == "CDF");
}

/// Whether an attribute belongs to the file's format or layout, and so is always written anew.
bool is_structural(const std::string& name) {
  constexpr std::array names{"CLASS",          "NAME",      "DIMENSION_LIST",
                             "REFERENCE_LIST", "Attribute", "coordinates"};
  return name.starts_with('_') || name.starts_with("pinion_") ||
         std::ranges::count(names, name) > 0;
}

}  // namespace

ConstView FrameBlocks::view(std::int64_t frame, const FieldType& type) {
  if (frame < band_.first || frame >= band_.first + band_.rows) {
    band_ = {frame, std::min(ceil_div(1 << 18, elements_), frames_ - frame)};
    block_ = read_(band_);
  }
  const std::size_t each = array_bytes(type, block_.precision());
  if (block_.bytes().size() != each * band_.rows) reject("it holds another kind of number");
  return {type, encoding_of(block_.precision()), &block_.bytes()[(frame - band_.first) * each]};
}

std::vector<double> FrameBlocks::values(std::int64_t frame) {
  return view(frame, {{elements_}}).to_array().to_vector();
}

FinishedFile::FinishedFile(const Destination& file) : file_(file) {
  if (file.format != Format::zarr && is_hdf5(file.path))
    hdf5_ = std::make_shared<Hdf5Reader>(file.path);
  std::map<std::string, std::string> texts;
  for (const auto& [name, value] : attributes_at("")) {
    if (value && std::holds_alternative<std::string>(*value))
      texts[name] = std::get<std::string>(*value);
  }
  if (!texts.contains(manifest_attribute)) reject("Pinion did not write it");
  RunInfo run;
  for (const auto& [name, text] : run_attributes) run.*text = texts[name];
  manifest_ = parse_manifest(texts[manifest_attribute], file, run,
                             [&](const std::string& array) { return read_array(array); });
}

StoredAttributes FinishedFile::attributes_at(const std::string& array) const {
  return hdf5_ ? hdf5_attributes(*hdf5_, '/' + array) : zarr_attributes_in(file_.path / array);
}

AttributeList FinishedFile::added_to(const std::string& array, const AttributeList& own,
                                     std::set<std::string>& lost) const {
  AttributeList added;
  for (const auto& [name, value] : attributes_at(array)) {
    if (is_structural(name) || (value && std::ranges::count(own, std::pair(name, *value)) > 0))
      continue;
    // The values of a Zarr store are read back unpacked.
    if (value && (hdf5_ || (name != "scale_factor" && name != "add_offset"))) {
      added.emplace_back(name, *value);
    } else {
      lost.insert(fmt::format("{}:{}", array, name));
    }
  }
  return added;
}

AttributeList FinishedFile::added_attributes(std::set<std::string>& lost) const {
  AttributeList added = added_to("", {}, lost);
  std::erase_if(added, [](const auto& one) {
    const auto* text = std::get_if<std::string>(&one.second);
    return one.first == "source" && text != nullptr && text->starts_with("Pinion ") &&
           std::ranges::count(*text, ' ') == 1;
  });
  return added;
}

AddedAttributes FinishedFile::added_attributes(const FinishedField& field,
                                               std::set<std::string>& lost) const {
  AddedAttributes added;
  for (const ListedArray& array : field.arrays) {
    if (manifest_.arrays.contains(array.path))
      added[array.coordinate] = added_to(array.path, array.texts, lost);
  }
  // The attributes that give a single time depend on the file's other fields.
  const AttributeList time =
      field.is_series ? AttributeList{} : attributes_of(field.first, field.output);
  std::erase_if(added[""], [&](const auto& one) {
    return std::ranges::count(time, one.first, &AttributeList::value_type::first) > 0;
  });
  return added;
}

std::vector<std::string> FinishedFile::arrays() const {
  std::vector<std::string> paths;
  std::error_code ignored;
  if (hdf5_) {
    for (const std::string& dataset : hdf5_->datasets()) paths.push_back(dataset.substr(1));
    return paths;
  }
  for (const auto& entry : std::filesystem::directory_iterator(file_.path, ignored)) {
    if (entry.is_directory(ignored)) paths.push_back(entry.path().filename());
  }
  return paths;
}

Shape FinishedFile::shape_of(const std::string& array) const {
  return hdf5_ ? hdf5_->shape_of(array) : open_zarr(file_.path, array)->shape();
}

Array FinishedFile::read_array(const std::string& array, std::optional<Band> band) const {
  Box box{{}, shape_of(array)};
  box.first.resize(box.counts.size());
  if (band) {
    if (box.counts.empty() || band->first + band->rows > box.counts[0])
      reject("the length of its '{}' has been changed", array);
    box.first[0] = band->first;
    box.counts[0] = band->rows;
  }
  if (!hdf5_) return open_zarr(file_.path, array)->read(box);
  return band ? hdf5_->read_band(array, *band) : hdf5_->read(array);
}

ByteSource FinishedFile::bytes_of(const FinishedField& field) const {
  const Shape shape = shape_of(field.array);
  const std::int64_t bytes =
      field.frames * array_bytes(stored_type_of(field), field.output.precision);
  const std::shared_ptr<const Variable> zarr = hdf5_ ? nullptr : open_zarr(file_.path, field.array);
  return {shape, bytes / element_count(shape),
          [hdf5 = hdf5_, zarr, array = field.array](const Box& box) {
            return hdf5 ? hdf5->read(array, box.first, box.counts) : zarr->read(box);
          }};
}

/// An array of one frame may lack the axis of time.
FrameBlocks FinishedFile::frames_of(const std::string& array, std::int64_t frames,
                                    std::int64_t elements) const {
  const auto read_band = [this, array, frames](Band band) {
    return read_array(array, frames > 1 ? std::optional(band) : std::nullopt);
  };
  return {read_band, frames, elements};
}

const FinishedField* FinishedFile::find(const std::string& name) const {
  const auto found =
      std::ranges::find(fields(), name, [](const FinishedField& one) { return one.output.name(); });
  return found != fields().end() ? &*found : nullptr;
}

FieldType FinishedFile::stored_type_of(const FinishedField& field) const {
  const bool is_point_data =
      file_.format == Format::vtkhdf && field.array.starts_with(vtkhdf_points);
  return is_point_data ? vtk_type_of(field.output) : field.output.field.type;
}

void FinishedFile::check_shape_of(const FinishedField& field) const {
  const FieldType type = stored_type_of(field);
  const Shape shape = shape_of(field.array);
  const Shape frames = field.is_series ? Shape{field.frames} : Shape{};
  const bool fits =
      file_.format == Format::vtkhdf
          ? element_count(shape) / vtk_components_of(type) / type.points() == field.frames
          : shape == joined(frames, type.array_shape());
  if (!fits || (hdf5_ && hdf5_->type_of(field.array).is_integer()))
    reject("another program has changed its '{}'", field.output.name());
}

void FinishedFile::check_is_unchanged() const {
  for (const std::string& array : arrays()) {
    const bool serves_vtk = array.starts_with("VTKHDF/Steps/") || array.starts_with(vtkhdf_fields);
    if (!manifest_.arrays.contains(array) && !serves_vtk)
      reject("another program has added '{}' to it", array);
  }
  for (const FinishedField& field : fields()) check_shape_of(field);
}

void FinishedFile::read(const FinishedField& field, std::int64_t frames,
                        const std::function<void(const Frame&, const Moment&)>& visit) const {
  check_shape_of(field);
  const Output& output = field.output;
  const FieldType type = stored_type_of(field);
  FrameBlocks values = frames_of(field.array, field.frames, element_count(type.array_shape()));
  FrameBlocks steps = frames_of(field.steps, field.frames, 1);
  FrameBlocks clock = frames_of(field.clock, field.frames, output.clock_values());
  const bool is_reordered =
      file_.format == Format::vtkhdf && field.array.starts_with(vtkhdf_points);
  const std::int64_t frame_bytes = array_bytes(type, output.precision);
  for (std::int64_t k = 0; k < frames; ++k) {
    Moment moment = field.first;
    if (field.is_series) moment.step = std::llround(steps.values(k)[0]);
    if (!field.clock.empty()) moment.clock = clock.values(k);
    const Frame frame = is_large(type, output.precision)
                            ? Frame(type, output.frame_encoding(),
                                    bytes_of(field).slice(k * frame_bytes, frame_bytes))
                            : values.view(k, type);
    if (frame.encoding != output.frame_encoding()) reject("it holds another kind of number");
    visit(is_reordered ? from_vtk_order(frame, output) : frame, moment);
  }
}

std::optional<FinishedFile> open_to_keep(const Destination& file, bool must_keep) {
  if (!is_of_its_format(file)) return std::nullopt;
  try {
    FinishedFile finished(file);
    finished.check_is_unchanged();
    return finished;
  } catch (const InputError& error) {
    if (!must_keep) return std::nullopt;
    reject(
        "cannot write {} and keep the data that it has, since {}; ask for another file, or move "
        "it away",
        file.path.string(), error.what());
  }
}

}  // namespace pinion::io::writing
