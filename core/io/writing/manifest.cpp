#include "core/io/writing/manifest.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/fields/planes.hpp"
#include "core/io/writing/attributes.hpp"
#include "core/io/writing/layout.hpp"
#include "core/support/messages.hpp"

namespace pinion::io::writing {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array element_names{"real", "complex", "color"};

Json described(Json entry, const AttributeList& attributes) {
  for (const auto& [name, value] : attributes) entry[name] = std::get<std::string>(value);
  return entry;
}

Json coordinate_entry(const CoordinateArray& coordinate, const std::string& group) {
  return described({{"name", coordinate.name}, {"array", group + coordinate.array}},
                   coordinate.attributes);
}

/// An axis is null without coordinates, and for the members of an ensemble it lists the sweeps.
Json axis_entry(const Dimension& dimension, const std::string& group) {
  if (dimension.coordinates.empty()) return nullptr;
  if (const CoordinateArray* axis = dimension.find(CoordinateArray::axis))
    return coordinate_entry(*axis, group);
  Json sweeps = Json::array();
  for (const CoordinateArray& coordinate : dimension.coordinates) {
    if (coordinate.role == CoordinateArray::sweep)
      sweeps.push_back(coordinate_entry(coordinate, group));
  }
  return sweeps;
}

void add_time(Json& entry, const FieldLayout& field, const std::string& group) {
  const Record& record = *field.record;
  const Metadata& metadata = record.output.run->metadata;
  entry["step"] = record.moments.step(0);
  if (record.is_series) {
    entry["frames"] = record.moments.size();
    entry["steps"] = group + field.dimensions[0]->find(CoordinateArray::steps)->array;
  }
  if (!metadata.clock) return;
  if (record.is_series) {
    entry["clock"] = coordinate_entry(*field.dimensions[0]->find(CoordinateArray::clock), group);
  } else {
    entry["clock"] =
        described({{"name", metadata.clock->name}, {"values", record.moments.at(0).clock}},
                  clock_units_of(*record.output.run));
  }
  if (metadata.clock->differs_by_member) entry["clock"]["differs_by_member"] = true;
}

Json field_entry(const FieldLayout& field, const RunInfo& run, const std::string& group) {
  const Output& output = field.record->output;
  const FieldType& type = output.field.type;
  Json entry{{"name", output.name()},
             {"field", output.field.name},
             {"array", field.record->array},
             {"shape", type.shape},
             {"tensor", type.tensor},
             {"element", element_names.at(static_cast<std::size_t>(type.element))},
             {"precision", to_string(output.precision)},
             {"compression", output.compression},
             {"axes", Json::array()}};
  for (std::size_t k = 0; k < type.shape.size(); ++k)
    entry["axes"].push_back(
        axis_entry(*field.dimensions[k + (field.has_time_coordinates() ? 1 : 0)], group));
  add_time(entry, field, group);
  return described(std::move(entry),
                   description_of(output) + provenance_apart_from(run, *output.run));
}

using ReadCoordinate = std::function<Array(const std::string&)>;

Metadata::Axis parse_coordinate(const Json& entry, std::int64_t length, const ReadCoordinate& read,
                                Metadata& metadata) {
  const auto array = entry.at("array").get<std::string>();
  Metadata::Axis axis{entry.at("name"), read(array).to_vector(), entry.value("units", "")};
  if (std::ssize(axis.values) != length) reject("the length of its '{}' has been changed", array);
  metadata.fields[axis.name].long_name = entry.value("long_name", "");
  return axis;
}

/// Returns the names for `FieldMetadata::axes`, and adds the axes to `metadata`.
std::vector<std::string> parse_axes(const Json& axes, const Shape& shape,
                                    const ReadCoordinate& read, Metadata& metadata) {
  std::vector<std::string> names(shape.size());
  for (std::size_t k = 0; k < shape.size(); ++k) {
    const Json& axis = axes.at(k);
    if (axis.is_object()) {
      metadata.axes.push_back(parse_coordinate(axis, shape[k], read, metadata));
      names[k] = metadata.axes.back().name;
    } else if (axis.is_array()) {
      names[k] = Metadata::member_axis;
      metadata.members = {shape[k]};
      for (const Json& sweep : axis)
        metadata.members->sweeps.push_back(parse_coordinate(sweep, shape[k], read, metadata));
    }
  }
  return names;
}

void parse_clock(const Json& clock, FinishedField& field, RunInfo& run) {
  Metadata& metadata = run.metadata;
  run.calendar = clock.value("calendar", "");
  metadata.clock = {clock.at("name"), clock.value("units", ""),
                    clock.value("differs_by_member", false)};
  metadata.fields[metadata.clock->name].long_name = clock.value("long_name", "");
  field.clock = clock.value("array", "");
  for (const Json& value : clock.value("values", Json::array()))
    field.first.clock.push_back(value.is_null() ? std::nan("") : value.get<double>());
}

/// Lists the arrays that an entry and those within it name. A scalar coordinate has no path there.
void list_arrays(const Json& entry, bool is_field, std::vector<ListedArray>& arrays) {
  ListedArray own;
  for (const auto& item : entry.items()) {
    const Json& value = item.value();
    if (value.is_structured()) list_arrays(value, false, arrays);
    if (value.is_string()) own.texts.emplace_back(item.key(), value.get<std::string>());
  }
  if (!entry.is_object()) return;
  if (!is_field) own.coordinate = entry.at("name");
  own.path = entry.value("array", own.coordinate);
  arrays.push_back(std::move(own));
}

FinishedField parse_field(const Json& entry, Destination file, RunInfo run,
                          const ReadCoordinate& read) {
  const auto* element = std::ranges::find(element_names, entry.at("element").get<std::string>());
  if (element == element_names.end()) reject("its manifest has an unknown element");
  const FieldType type{entry.at("shape"), entry.at("tensor"),
                       static_cast<Element>(element - element_names.begin())};
  check_type(type);
  file.dataset = '/' + entry.at("name").get<std::string>();
  FinishedField field{{std::move(file),
                       {entry.at("field"), FieldRole::probe, type},
                       entry.at("precision") == "f32" ? Precision::f32 : Precision::f64},
                      entry.contains("frames"),
                      entry.value("frames", std::int64_t{1}),
                      {entry.at("step")},
                      entry.at("array"),
                      entry.value("steps", "")};
  check_output(field.output, field.is_series);
  field.output.compression = std::clamp(entry.value("compression", 0), 0, 9);
  for (const auto& [name, text] : run_attributes) run.*text = entry.value(name, run.*text);
  if (entry.contains("clock")) parse_clock(entry["clock"], field, run);
  std::vector<std::string> axes = parse_axes(entry.at("axes"), type.shape, read, run.metadata);
  run.metadata.fields[field.output.field.name] = {std::move(axes), entry.value("units", ""),
                                                  entry.value("long_name", "")};
  list_arrays(entry, true, field.arrays);
  field.arrays.push_back({"step", entry.value("steps", "step"), {{"long_name", "step"}}});
  if (run.metadata.members)
    field.arrays.push_back({"member", "member", {{"standard_name", "realization"}}});
  field.output.run = std::make_shared<RunInfo>(std::move(run));
  return field;
}

}  // namespace

std::string manifest_text(const Layout& layout, const RunInfo& run, const std::string& group) {
  Json fields = Json::array();
  std::set<std::string> arrays;
  for (const FieldLayout& field : layout.fields()) {
    fields.push_back(field_entry(field, run, group));
    arrays.insert(field.record->array);
  }
  for (const Dimension& dimension : layout.dimensions()) {
    arrays.insert(group + dimension.name);
    for (const CoordinateArray& coordinate : dimension.coordinates)
      arrays.insert(group + coordinate.array);
  }
  return Json{{"fields", fields}, {"arrays", arrays}}.dump(-1, ' ', true,
                                                           Json::error_handler_t::replace);
}

Manifest parse_manifest(const std::string& text, const Destination& file, const RunInfo& run,
                        const ReadCoordinate& read) {
  try {
    const Json json = Json::parse(text);
    Manifest manifest{{}, json.at("arrays")};
    for (const Json& entry : json.at("fields"))
      manifest.fields.push_back(parse_field(entry, file, run, read));
    return manifest;
  } catch (const Json::exception&) {
    reject("its attribute {} is damaged", manifest_attribute);
  }
}

}  // namespace pinion::io::writing
