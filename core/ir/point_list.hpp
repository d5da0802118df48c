// A few cells of a grid, sorted so that a kernel can quickly find those near its own position.
#pragma once

#include "core/ir/graph.hpp"

namespace pinion::ir {

/// The nodes of a point list. Each row of the grid is cut into segments, and the points are sorted
/// by row and then by segment. Points of one segment keep their given order. All nodes are real.
struct PointList {
  Points layout;
  /// For each row and segment, the number of points in earlier segments. A row has one more entry
  /// than it has segments, so that the next entry always ends a segment's points.
  NodeId starts;
  /// For each sorted point, its position on the last axis.
  NodeId columns;
  /// For each sorted point, its place among the given points.
  NodeId order;
  /// For each given point, its place among the sorted points.
  NodeId ranks;
};

/// Sorting takes time in proportion to the square of the points, so a list has at most this many.
constexpr std::int64_t max_listed_points = 1 << 15;

/// Whether the list of so many points of a grid can be built, with numbers that f32 holds exactly.
bool can_list_points(const Shape& grid, std::int64_t count);

/// Builds a point list. `positions` has, for each axis of the grid, a real node with one axis and
/// whole values. A point that is outside the grid, or NaN, is in no segment.
PointList list_points(Graph& graph, const Shape& grid, const NodeIds& positions);

/// Returns the `add_points` node that adds `values`, which are in the points' given order.
NodeId add_points(Graph& graph, const Shape& grid, const PointList& list, NodeId values);

/// Returns the values of `source` at the points, in their given order, by way of `read_points`.
NodeId read_points(Graph& graph, const PointList& list, NodeId source);

/// Returns a node with one axis that has the elements of all `parts`, one part after another.
NodeId concatenate(Graph& graph, const NodeIds& parts);

}  // namespace pinion::ir
