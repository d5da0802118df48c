#include "core/io/writing/cf_file.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/io/writing/attributes.hpp"
#include "core/io/writing/manifest.hpp"
#include "core/support/file_lock.hpp"

namespace pinion::io::writing {
namespace {

/// Whether an output is the clock, an axis or a swept param, under the name of that coordinate.
bool is_named_as_coordinate(const Output& output) {
  const Metadata& metadata = output.run->metadata;
  const std::string& name = output.field.name;
  if (output.name() != name) return false;
  return metadata.find_axis(name) != nullptr || (metadata.clock && metadata.clock->name == name) ||
         (metadata.members &&
          std::ranges::count(metadata.members->sweeps, name, &Metadata::Axis::name) > 0);
}

/// Whether a field would only repeat the coordinate of its name, which an ordinary field has too.
bool repeats_coordinate(const FieldLayout& field, const Layout& layout) {
  const Record& record = *field.record;
  if (!is_named_as_coordinate(record.output)) return false;
  return std::ranges::any_of(field.dimensions, [&](const Dimension* dimension) {
    const auto is_the_field = [&](const CoordinateArray& coordinate) {
      return coordinate.array == record.output.name() &&
             coordinate.numeric == record.spec().numeric &&
             dimension->dimensions_of(coordinate) == field.dimension_names();
    };
    const auto has_it_too = [&](const FieldLayout& other) {
      return !is_named_as_coordinate(other.record->output) &&
             std::ranges::count(other.dimensions, dimension) > 0;
    };
    return std::ranges::any_of(dimension->coordinates, is_the_field) &&
           std::ranges::any_of(layout.fields(), has_it_too);
  });
}

}  // namespace

void CfFile::store(Record& record, const Frame& frame) {
  if (record.array.empty()) {
    const Output& output = record.output;
    const bool gives_way = is_named_as_coordinate(output);
    record.array = unused_name(output.name(), [&](const std::string& name) {
      return arrays_.contains(name) || (gives_way && output.run->metadata.fields.contains(name));
    });
    arrays_.insert(record.array);
  }
  write_array(record.array, record.spec(), frame.bytes);
}

CfVariable CfFile::variable_of(const FieldLayout& field) const {
  const Record& record = *field.record;
  AttributeList attributes = description_of(record.output);
  if (const std::vector<std::string> names = field.auxiliary_coordinates(); !names.empty())
    attributes.emplace_back("coordinates", fmt::format("{}", fmt::join(names, " ")));
  if (!field.has_time_coordinates())
    attributes = attributes + attributes_of(record.moments.at(0), record.output);
  return {record.array, record.spec().numeric, field.dimension_names(),
          attributes + provenance_apart_from(run(), *record.output.run) + field.record->added[""],
          false};
}

void CfFile::complete(Durability durability) {
  const FileLock lock(target().destination.path, FileLock::wait);
  add_earlier_fields();
  const Layout layout(records(), Layout::as_scalar_coordinates);
  const int compression = layout.fields()[0].record->output.compression;
  std::vector<CfVariable> variables;
  for (const FieldLayout& field : layout.fields()) {
    if (repeats_coordinate(field, layout)) {
      remove_array(field.record->array);
      field.record->array = field.record->output.name();
    } else {
      variables.push_back(variable_of(field));
    }
  }
  for (const Dimension& dimension : layout.dimensions()) {
    for (const CoordinateArray& coordinate : dimension.coordinates) {
      dimension.write(coordinate, compression, [&](const ArraySpec& spec, auto bytes) {
        write_array(coordinate.array, spec, bytes);
      });
      variables.push_back({coordinate.array, coordinate.numeric,
                           dimension.dimensions_of(coordinate),
                           coordinate.attributes + layout.added_to(coordinate, dimension), true});
    }
  }
  publish(layout, variables,
          AttributeList{{"Conventions", "CF-1.11"}} + provenance_of(run()) + added_attributes() +
              AttributeList{{manifest_attribute, manifest_text(layout, run(), "")}},
          durability);
}

}  // namespace pinion::io::writing
