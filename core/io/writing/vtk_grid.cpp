#include "core/io/writing/vtk_grid.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/fields/encoding.hpp"
#include "core/support/messages.hpp"

namespace pinion::io::writing {
namespace {

/// Returns the number of a field's axes, not counting the members of an ensemble.
std::int64_t spatial_rank_of(const Output& output) {
  const std::vector<std::string> axes = output.metadata().axes;
  return std::ssize(axes) - std::ranges::count(axes, std::string(Metadata::member_axis));
}

Frame reordered(const Frame& values, const Output& output, bool is_to_vtk) {
  if (!has_spatial_tensors(output)) return values;
  const FieldType& own = output.field.type;
  const FieldType vtk = vtk_type_of(output);
  const std::int64_t bytes = size_of(values.precision());
  const std::int64_t rank = own.tensor[0];
  const std::int64_t own_components = own.components();
  const std::int64_t vtk_components = vtk.components();
  const std::int64_t read_bytes = bytes * (is_to_vtk ? own_components : vtk_components);
  const std::int64_t written_bytes = bytes * (is_to_vtk ? vtk_components : own_components);
  const auto read = [=](const Box& run) {
    const std::int64_t points = run.counts[0];
    Array result = Array::zeros({points * written_bytes / bytes}, values.precision());
    std::vector<std::byte> buffer;
    const std::byte* from =
        values.bytes.part(run.first[0] * read_bytes, points * read_bytes, buffer).data();
    std::byte* to = result.bytes().data();
    for (std::int64_t k = 0; k < own_components; ++k) {
      const std::int64_t row = own_components == rank ? 0 : rank - 1 - k / rank;
      const std::int64_t place = 3 * row + rank - 1 - k % rank;
      for (std::int64_t point = 0; point < points; ++point) {
        const std::size_t in_own = (point * own_components + k) * bytes;
        const std::size_t in_vtk = (point * vtk_components + place) * bytes;
        std::memcpy(to + (is_to_vtk ? in_vtk : in_own), from + (is_to_vtk ? in_own : in_vtk),
                    bytes);
      }
    }
    return result;
  };
  return {is_to_vtk ? vtk : own, values.encoding, {{own.points()}, written_bytes, read}};
}

/// Allows for values that were rounded to f32, or to a few digits in a table.
bool is_evenly_spaced(const std::vector<double>& values, double spacing) {
  const double largest = std::max(std::abs(values.front()), std::abs(values.back()));
  const double tolerance = 1e-3 * std::abs(spacing) + 2.5e-7 * largest;
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (std::abs(values[0] + static_cast<double>(k) * spacing - values[k]) > tolerance)
      return false;
  }
  return spacing != 0;
}

}  // namespace

VtkGrid::VtkGrid(const std::vector<Output>& outputs) {
  const Output& widest = *std::ranges::max_element(
      outputs, {}, [](const Output& output) { return output.field.type.shape.size(); });
  name_ = widest.name();
  shape_ = widest.field.type.shape;
  axes_.resize(shape_.size());
  for (const Output& output : outputs) {
    if (!has_on_points(output)) continue;
    const std::vector<std::string> names = output.metadata().axes;
    for (std::size_t k = 0; k < names.size(); ++k) {
      if (const Metadata::Axis* axis = output.run->metadata.find_axis(names[k])) axes_[k] = *axis;
    }
  }
  for (std::size_t k = 0; k < shape_.size(); ++k) place(k);
  if (const std::optional<Metadata::Members>& members = widest.run->metadata.members)
    listed.insert(listed.end(), members->sweeps.begin(), members->sweeps.end());
}

bool VtkGrid::has_on_points(const Output& output) const {
  const Shape& shape = output.field.type.shape;
  const std::string file = output.destination.path.string();
  if (shape.size() < shape_.size() && spatial_rank_of(output) <= 1) return false;
  if (shape != shape_) {
    reject(
        "cannot write {}: it holds one grid, but '{}' has the shape {} and '{}' has {}; give "
        "each its own file, or save NetCDF",
        file, name_, to_string(shape_), output.name(), to_string(shape));
  }
  const std::vector<std::string> names = output.metadata().axes;
  for (std::size_t k = 0; k < names.size(); ++k) {
    const Metadata::Axis* axis = output.run->metadata.find_axis(names[k]);
    if (axis == nullptr || axes_[k].name.empty() || axis->values == axes_[k].values) continue;
    reject(
        "cannot write {}: it holds one grid, but '{}' lies along '{}' where another field lies "
        "along '{}'; give each its own file, or save NetCDF",
        file, output.name(), axis->name, axes_[k].name);
  }
  return true;
}

void VtkGrid::place(std::size_t axis) {
  const std::size_t side = shape_.size() - 1 - axis;
  points.at(side) = shape_[axis];
  const std::vector<double>& values = axes_[axis].values;
  if (!values.empty()) origin.at(side) = values[0];
  if (values.size() < 2) return;
  const double mean = (values.back() - values[0]) / static_cast<double>(values.size() - 1);
  if (mean != 0) spacing.at(side) = mean;
  if (is_evenly_spaced(values, mean)) return;
  listed.push_back(axes_[axis]);
  warnings.push_back(fmt::format(
      "the axis '{}' is not evenly spaced, but VTK's image data is, so ParaView will misplace its "
      "points; its true values are in the field data, and NetCDF keeps them as coordinates",
      axes_[axis].name));
}

std::vector<Metadata::Axis> VtkGrid::axes() const {
  std::vector<Metadata::Axis> declared = axes_;
  std::erase_if(declared, [](const Metadata::Axis& axis) { return axis.name.empty(); });
  return declared;
}

bool has_spatial_tensors(const Output& output) {
  const FieldType& type = output.field.type;
  return type.element == Element::real && !type.tensor.empty() &&
         std::ranges::count(type.tensor, spatial_rank_of(output)) == std::ssize(type.tensor);
}

double vtk_time_of(const Moment& moment) {
  const bool has_clock = moment.clock.size() == 1 && std::isfinite(moment.clock[0]);
  return has_clock ? moment.clock[0] : static_cast<double>(moment.step);
}

FieldType vtk_type_of(const Output& output) {
  FieldType type = output.field.type;
  if (has_spatial_tensors(output)) std::ranges::fill(type.tensor, 3);
  return type;
}

std::int64_t vtk_components_of(const FieldType& type) {
  return type.components() * static_cast<std::int64_t>(parts_of(type.element));
}

std::string vtk_attribute_of(const Output& output) {
  const FieldType type = vtk_type_of(output);
  const std::int64_t components = vtk_components_of(type);
  if (components == 3) return "Vectors";
  return type.tensor == Shape{3, 3} && components == 9 ? "Tensors" : "Scalars";
}

Frame to_vtk_order(const Frame& values, const Output& output) {
  return reordered(values, output, true);
}

Frame from_vtk_order(const Frame& values, const Output& output) {
  return reordered(values, output, false);
}

}  // namespace pinion::io::writing
