// Fits fields to VTK's image data, in which x is a field's last axis.
#pragma once

#include <array>

#include "core/io/writing/output.hpp"

namespace pinion::io::writing {

/// The groups of a VTKHDF file for the fields on the grid, and for the others.
inline constexpr std::string_view vtkhdf_points = "VTKHDF/PointData/";
inline constexpr std::string_view vtkhdf_fields = "VTKHDF/FieldData/";

/// The grid of a file's fields with the most axes. The members of an ensemble are its slowest axis.
class VtkGrid {
 public:
  /// Throws an InputError unless the fields can share a file.
  explicit VtkGrid(const std::vector<Output>& outputs);

  /// Whether a field is point data. Otherwise it is field data, which is for fields with at most
  /// one axis besides the members. Throws an InputError if it can be neither.
  bool has_on_points(const Output& output) const;

  // These are in the order x, y, z.
  std::array<std::int64_t, 3> points{1, 1, 1};
  std::array<double, 3> origin{0, 0, 0};
  std::array<double, 3> spacing{1, 1, 1};

  /// The declared axes of the grid.
  std::vector<Metadata::Axis> axes() const;
  /// The values that only field data can hold: those of uneven axes, and of sweeps.
  std::vector<Metadata::Axis> listed{};
  std::vector<std::string> warnings{};

 private:
  void place(std::size_t axis);

  std::string name_;
  Shape shape_;
  /// An axis that no field declares has no name.
  std::vector<Metadata::Axis> axes_;
};

/// Returns the clock's value if all members have the same, and otherwise the step.
double vtk_time_of(const Moment& moment);

/// Whether a field's vectors or matrices have an entry for each of its axes, as a velocity has.
bool has_spatial_tensors(const Output& output);
/// Returns the type of a field as point data. There such tensors have three entries, because
/// ParaView draws only those.
FieldType vtk_type_of(const Output& output);
std::int64_t vtk_components_of(const FieldType& type);
/// Returns "Scalars", "Vectors" or "Tensors".
std::string vtk_attribute_of(const Output& output);

/// Puts such vectors and matrices in the order (x, y, z), with zeros for the axes that the field
/// lacks. Other fields stay as they are. The result reads from `values`, whose memory must outlive
/// it.
Frame to_vtk_order(const Frame& values, const Output& output);
Frame from_vtk_order(const Frame& values, const Output& output);

}  // namespace pinion::io::writing
