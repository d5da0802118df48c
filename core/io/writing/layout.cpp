#include "core/io/writing/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/fields/encoding.hpp"
#include "core/io/writing/attributes.hpp"

namespace pinion::io::writing {
namespace {

bool is_same_value(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

bool is_same_coordinate(const CoordinateArray& a, const CoordinateArray& b) {
  if (a.role != b.role || a.name != b.name || a.attributes != b.attributes || a.shape != b.shape ||
      a.across != b.across)
    return false;
  for (std::int64_t k = 0, count = element_count(a.shape); k < count; ++k) {
    if (!is_same_value(a.value(k), b.value(k))) return false;
  }
  return true;
}

template <class Number>
std::vector<std::byte> bytes_as(const CoordinateArray& coordinate, std::int64_t first,
                                std::int64_t count) {
  std::vector<std::byte> bytes(count * sizeof(Number));
  for (std::int64_t k = 0; k < count; ++k) {
    const auto number = static_cast<Number>(coordinate.value(first + k));
    std::memcpy(&bytes[k * sizeof number], &number, sizeof number);
  }
  return bytes;
}

std::string long_name_of(const Metadata& metadata, const std::string& name) {
  const auto found = metadata.fields.find(name);
  return found != metadata.fields.end() ? found->second.long_name : "";
}

/// Values that a run has in f32 are stored so, because xarray then finds 0.1 among them.
CoordinateArray declared_coordinate(CoordinateArray::Role role, const Metadata::Axis& axis,
                                    const Output& output) {
  const bool is_narrow =
      output.precision == Precision::f32 &&
      std::ranges::all_of(axis.values, [](double one) { return one == static_cast<float>(one); });
  return {role,
          portable_name(axis.name),
          description(axis.units, long_name_of(output.run->metadata, axis.name)),
          is_narrow ? Numeric::float32 : Numeric::float64,
          {std::ssize(axis.values)},
          [&axis](std::int64_t k) { return axis.values[k]; }};
}

/// Returns a name for each axis of a field's array, tensor axes included.
std::vector<std::string> array_axes_of(const Output& output) {
  std::vector<std::string> axes = output.metadata().axes;
  axes.resize(output.field.type.array_shape().size());
  return axes;
}

bool are_of_one_time(const std::vector<Record*>& records) {
  const auto moment_of = [](const Record* record) {
    return Timeline::encoded(record->moments.at(0), record->moments.clock_values());
  };
  return std::ranges::all_of(records, [&](const Record* record) {
    return !record->is_series && moment_of(record) == moment_of(records[0]);
  });
}

}  // namespace

bool CoordinateArray::has_values(std::int64_t first, const Array& values) const {
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (!is_same_value(value(first + static_cast<std::int64_t>(k)), values[k])) return false;
  }
  return true;
}

std::vector<std::string> Dimension::dimensions_of(const CoordinateArray& coordinate) const {
  std::vector<std::string> names;
  if (kind != moment) names.push_back(name);
  if (!coordinate.across.empty()) names.push_back(coordinate.across);
  return names;
}

const CoordinateArray* Dimension::find(CoordinateArray::Role role) const {
  const auto found = std::ranges::find(coordinates, role, &CoordinateArray::role);
  return found != coordinates.end() ? &*found : nullptr;
}

void Dimension::write(const CoordinateArray& coordinate, int compression, const Sink& sink) const {
  const Shape& shape = coordinate.shape;
  const ArraySpec spec{coordinate.numeric,
                       {shape.begin() + (kind == time ? 1 : 0), shape.end()},
                       kind == time,
                       compression};
  const std::int64_t each = element_count(spec.shape);
  const std::int64_t all = element_count(shape);
  const auto convert = spec.numeric == Numeric::int64     ? bytes_as<std::int64_t>
                       : spec.numeric == Numeric::float32 ? bytes_as<float>
                                                          : bytes_as<double>;
  for (std::int64_t first = 0, run = round_up(1 << 16, each); first < all; first += run)
    sink(spec, convert(coordinate, first, std::min(run, all - first)));
}

std::vector<std::string> FieldLayout::dimension_names() const {
  std::vector<std::string> names;
  for (const Dimension* dimension : dimensions) {
    if (dimension->kind != Dimension::moment) names.push_back(dimension->name);
  }
  return names;
}

std::vector<std::string> FieldLayout::auxiliary_coordinates() const {
  std::vector<std::string> names;
  for (const Dimension* dimension : dimensions) {
    const std::size_t first = dimension->kind == Dimension::moment ? 0 : 1;
    for (std::size_t k = first; k < dimension->coordinates.size(); ++k)
      names.push_back(dimension->coordinates[k].array);
  }
  return names;
}

Layout::Layout(const std::vector<Record*>& records, SingleTimes single_times, IsTaken is_taken)
    : is_taken_(std::move(is_taken)) {
  for (const Record* record : records) {
    taken_.insert(record->array);
    const Metadata& metadata = record->output.run->metadata;
    if (metadata.clock) declared_.insert(metadata.clock->name);
    for (const Metadata::Axis& sweep : metadata.members.value_or(Metadata::Members{}).sweeps)
      declared_.insert(sweep.name);
    const std::vector<std::string> axes = array_axes_of(record->output);
    declared_.insert(axes.begin(), axes.end());
    for (std::size_t k = 0; k < axes.size(); ++k) {
      if (axes[k].empty()) bare_lengths_[k].insert(record->output.field.type.array_shape()[k]);
    }
  }
  const bool has_moment = single_times == as_scalar_coordinates && are_of_one_time(records);
  for (Record* record : records) {
    FieldLayout& field = fields_.emplace_back(FieldLayout{record});
    if (record->is_series || has_moment) field.dimensions.push_back(&time_of(*record));
    for (std::size_t k = 0; k < record->output.field.type.array_shape().size(); ++k)
      field.dimensions.push_back(&axis_of(record->output, k));
  }
}

AttributeList Layout::added_to(const CoordinateArray& coordinate,
                               const Dimension& dimension) const {
  for (const FieldLayout& field : fields_) {
    const AddedAttributes& added = field.record->added;
    if (added.contains(coordinate.name) && std::ranges::count(field.dimensions, &dimension) > 0)
      return added.at(coordinate.name);
  }
  return {};
}

std::string Layout::take_name(const std::string& name, const CoordinateArray* coordinate) {
  const bool is_made_up = coordinate == nullptr || coordinate->role == CoordinateArray::steps ||
                          coordinate->role == CoordinateArray::members;
  const auto is_taken = [&](const std::string& one) {
    return taken_.contains(one) || (is_made_up && declared_.contains(one)) ||
           (coordinate != nullptr && is_taken_ && is_taken_(one, *coordinate));
  };
  return *taken_.insert(unused_name(name, is_taken)).first;
}

const Dimension& Layout::find_or_add(Dimension wanted) {
  for (const Dimension& known : dimensions_) {
    if (known.kind == wanted.kind &&
        std::ranges::equal(known.coordinates, wanted.coordinates, is_same_coordinate))
      return known;
  }
  const std::int64_t number =
      std::ranges::count(dimensions_, Dimension::time, &Dimension::kind) + 1;
  const std::string suffix =
      wanted.kind == Dimension::time && number > 1 ? fmt::format("_{}", number) : "";
  for (CoordinateArray& coordinate : wanted.coordinates)
    coordinate.array = take_name(coordinate.name + suffix, &coordinate);
  wanted.name = wanted.coordinates[0].array;
  return dimensions_.emplace_back(std::move(wanted));
}

const Dimension& Layout::members_of(const Output& output) {
  const Metadata::Members& members = *output.run->metadata.members;
  Dimension dimension{Dimension::space, "", members.count};
  dimension.coordinates.push_back({CoordinateArray::members,
                                   "member",
                                   {{"standard_name", "realization"}},
                                   Numeric::int64,
                                   {members.count},
                                   [](std::int64_t k) { return static_cast<double>(k); }});
  for (const Metadata::Axis& sweep : members.sweeps)
    dimension.coordinates.push_back(declared_coordinate(CoordinateArray::sweep, sweep, output));
  return find_or_add(std::move(dimension));
}

const Dimension& Layout::time_of(const Record& record) {
  const Output& output = record.output;
  const Metadata& metadata = output.run->metadata;
  const Timeline& moments = record.moments;
  const Shape shape = record.is_series ? Shape{moments.size()} : Shape{};
  Dimension dimension{record.is_series ? Dimension::time : Dimension::moment, "", moments.size()};
  std::vector<CoordinateArray>& coordinates = dimension.coordinates;
  coordinates.push_back(
      {CoordinateArray::steps, "step", description("", "step"), Numeric::int64, shape,
       [&moments](std::int64_t k) { return static_cast<double>(moments.step(k)); }});
  if (metadata.clock) {
    const std::int64_t values = moments.clock_values();
    CoordinateArray clock{
        CoordinateArray::clock,
        portable_name(metadata.clock->name),
        clock_units_of(*output.run) + description("", long_name_of(metadata, metadata.clock->name)),
        numeric_of(encoding_of(output.precision)),
        shape,
        [&moments, values](std::int64_t k) { return moments.clock(k / values, k % values); }};
    const bool differs = metadata.clock->differs_by_member && metadata.members;
    if (differs) {
      clock.across = members_of(output).name;
      clock.shape.push_back(values);
    }
    coordinates.insert(differs ? coordinates.end() : coordinates.begin(), std::move(clock));
  }
  coordinates[0].attributes.emplace_back("axis", "T");
  return find_or_add(std::move(dimension));
}

const Dimension& Layout::axis_of(const Output& output, std::size_t axis) {
  const std::string declared = array_axes_of(output)[axis];
  const std::int64_t length = output.field.type.array_shape()[axis];
  if (declared == Metadata::member_axis) return members_of(output);
  if (!declared.empty()) {
    const Metadata::Axis& values = *output.run->metadata.find_axis(declared);
    return find_or_add({Dimension::space,
                        "",
                        length,
                        {declared_coordinate(CoordinateArray::axis, values, output)}});
  }
  const std::string name = bare_lengths_.at(axis).size() == 1
                               ? fmt::format("dim_{}", axis)
                               : fmt::format("dim_{}_{}", axis, length);
  const Dimension*& bare = bare_[name];
  if (bare == nullptr)
    bare = &dimensions_.emplace_back(Dimension{Dimension::space, take_name(name, nullptr), length});
  return *bare;
}

}  // namespace pinion::io::writing
