// Loads that read only near the reader's own position, and so can be served on chip.
#pragma once

#include <vector>

#include "core/ir/graph.hpp"

namespace pinion::optimizer {

/// How far a stencil may read from its own position, on each axis.
constexpr std::int64_t max_stencil_radius = 8;

/// Whether a load moves its operand without stretching or turning it. The two may differ in shape.
bool is_translation(const ir::Graph& graph, const ir::Node& load);

/// Whether two shapes are so alike that the smaller loses little by being computed in the larger.
/// They also have the same vector width on every device.
bool are_alike(const Shape& a, const Shape& b);

bool is_stencil(const ir::Graph& graph, const ir::Node& load);

/// A position near a border, and the offset at which a stencil load reads there.
struct EdgeCase {
  std::int64_t position;
  std::int64_t offset;
};

/// Returns where a clamping or reflecting index departs from its usual offset. A cyclic one never
/// does, because tiles wrap around the field.
std::vector<EdgeCase> edge_cases(const ir::Index& index);

bool wraps(const ir::Index& index);

/// Returns every offset at which a stencil load reads, those of its edge cases included.
std::vector<Shape> stencil_offsets(const ir::Node& load);

/// Whether a node is a choice that depends only on which side of a border a position lies.
bool chooses_at_border(const ir::Graph& graph, const ir::Node& node);

/// Estimates the machine instructions for one element of a node, leaving out its operands.
std::int64_t cost_of(const ir::Graph& graph, const ir::Node& node);

}  // namespace pinion::optimizer
