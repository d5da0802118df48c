#pragma once

#include <pinion/circuit.hpp>
#include <pinion/request.hpp>
#include <vector>

namespace pinion::serve {

/// Round dabs of one value.
struct Stroke {
  std::vector<Shape> centres;
  /// Along each axis, in points. 0 is the centre alone.
  Shape radii;
  /// Of one point, so it has the tensor's shape.
  Array value;
};

/// The points of the field under a stroke, as runs along its last axis. Nothing else is written,
/// so a stroke can land while the simulation runs.
std::vector<Patch> patches_of(const Stroke& stroke, const FieldInfo& field);

}  // namespace pinion::serve
