// Turns the brush strokes that clients paint into writes to a field.
#pragma once

#include <pinion/circuit.hpp>
#include <pinion/request.hpp>
#include <vector>

namespace pinion::serve {

/// A brush stroke: a round dab of one value at each centre.
struct Stroke {
  std::vector<Shape> centres;
  /// The radius along each axis, in points. A radius of 0 covers only the centre.
  Shape radii;
  /// The value to write at each point. It has the shape of the field's tensor.
  Array value;
};

/// Returns the points under a stroke, as runs along the field's last axis. No other point is
/// written, so a stroke can be applied while the simulation runs.
std::vector<Patch> patches_of(const Stroke& stroke, const FieldInfo& field);

}  // namespace pinion::serve
