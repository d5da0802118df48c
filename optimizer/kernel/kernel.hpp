#pragma once

#include <string>

#include "core/ir/graph.hpp"
#include "optimizer/kernel/region.hpp"

namespace pinion::optimizer {

/// How a kernel's domain is divided. Each shape has one entry for each axis.
struct Tile {
  /// The cells that one work-group stores. In a CPU schedule a group is a single work-item.
  Shape owned{};
  /// Whether a tile moves along axis 0 a row at a time, with rolling windows of rows.
  bool streams = false;

  // The rest is for the GPU schedule.
  Shape items{};   ///< The work-items of a group.
  Shape cells{};   ///< The cells of one work-item. The last axis is a vector.
  Shape before{};  ///< The halo cells in front of the owned ones.
  /// Whether neighbours in a row swap values directly, and not through local memory.
  bool shuffles = false;
  /// Whether inputs are brought into the cache some rows before they are read.
  bool prefetches = false;
  /// How many rows one turn of the streaming loop computes.
  std::int64_t unrolled = 1;

  bool operator==(const Tile&) const = default;
};

std::string to_string(const Tile& tile);

/// What one launch computes, over any range of its domain's first axis.
struct Kernel {
  std::string name{};
  /// The slot of each input node is its place among the kernel's arguments.
  ir::Graph graph{};
  ir::NodeIds inputs{};
  /// Among the arguments, the outputs' buffers follow those of the inputs.
  ir::NodeIds outputs{};
  Shape domain{};
  Tile tile{};
  /// For each input, whether it is a single number that is passed by value, instead of a buffer.
  std::vector<bool> by_value{};
  /// What the buffer of each input and then each output holds. It is empty if every buffer has its
  /// whole plane.
  std::vector<LocalRanges> local_ranges{};
  /// The shape of the plane of each input and then each output. A plane can be smaller than its
  /// node, whose other cells then have no meaning. It is empty until the kernel is in a plan.
  std::vector<Shape> plane_shapes{};
  /// Whether a launch is also given a range of the second axis.
  bool takes_columns = false;

  const ir::Node& node_of(std::size_t argument) const {
    return graph[argument < inputs.size() ? inputs[argument] : outputs[argument - inputs.size()]];
  }
  /// Returns the shape of the plane that holds an argument's node.
  const Shape& plane_shape(std::size_t argument) const {
    return plane_shapes.empty() ? node_of(argument).shape : plane_shapes[argument];
  }
};

/// Returns the shape that a kernel iterates over to compute the node.
const Shape& domain_of(const ir::Graph& graph, ir::NodeId id);

/// Returns the cells of the largest domain among some nodes.
std::int64_t largest_domain(const ir::Graph& graph, const ir::NodeIds& nodes);

/// Whether a plane is so much smaller than a grid that storing it at each step costs little.
inline bool is_small(const Shape& shape, std::int64_t grid_cells) {
  return shape.empty() || 8 * element_count(shape) <= grid_cells;
}

/// Whether two kernels differ in nothing but their names and tiles.
bool compute_the_same(const Kernel& a, const Kernel& b);

}  // namespace pinion::optimizer
