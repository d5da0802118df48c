// Decides where the nodes of nearly equal shapes lie in one common box, so that the slices between
// them become stencils.
#pragma once

#include <optional>
#include <vector>

#include "core/ir/rewrite.hpp"

namespace pinion::optimizer {

/// Cell i of a node is the cell `origin + steps * i` of the box. Other cells have no meaning.
struct BoxPlace {
  Shape box{};
  Shape origin{};
  Shape steps{};
  /// For each axis, whether the node is longer than the box and repeats with the box's length.
  std::vector<bool> repeats{};

  /// Returns the place of a node that starts at the box's first cell.
  static BoxPlace at_origin(const Shape& box) {
    return {box, Shape(box.size()), Shape(box.size(), 1), std::vector<bool>(box.size())};
  }

  bool operator==(const BoxPlace&) const = default;
};

/// Whether a node can be made again at any place: a constant, a broadcast or a test of position.
bool has_no_place(const ir::Node& node);

/// Whether a node can be extended to a larger shape, but not moved: an input, noise or points.
bool stays_at_origin(const ir::Node& node);

/// Returns the place of each node that gets one. Nodes that combine cell by cell share a place, and
/// each root lies at its box's origin. The result is empty if no node would change.
std::vector<std::optional<BoxPlace>> lay_out_in_boxes(const ir::Computation& computation);

}  // namespace pinion::optimizer
