// Counts what a kernel does for one cell on a GPU, whatever its tile.
#pragma once

#include <map>
#include <set>

#include "optimizer/tiling/stages.hpp"

namespace pinion::optimizer {

/// All counts are summed over the stages.
struct CellWork {
  /// The instructions of the arithmetic, apart from the kinds that follow.
  double instructions = 0;
  /// Those whose operands are the same all along a row, and those that are the same everywhere.
  double row_instructions = 0;
  double uniform_instructions = 0;
  /// Divisions and square roots.
  double divisions = 0;
  /// Choices between a cell and a border's value.
  double borders = 0;
  /// The nearby reads that may cross a border of an axis other than the last.
  double outer_reads = 0;
  /// Choices between two cells near a clamping or reflecting border.
  double edge_cases = 0;
  double reductions = 0;
  /// The inputs that pass through windows.
  double fetches = 0;
  /// The values that are kept from one row to the next while streaming.
  double kept_values = 0;
  /// The most values that are in use at once within a stage.
  double live_values = 0;
  /// The most values at once that wait through several stages for a reader. Going back over steps
  /// has many.
  double waiting_values = 0;
  /// For each input that is read straight from memory near the cell itself, the offsets of the
  /// reads.
  std::map<ir::NodeId, std::set<Shape>> nearby_reads{};
  /// Other reads from memory, which differ from lane to lane or are the same along a row.
  double lane_reads = 0;
  double row_reads = 0;
  /// Loads that give a whole plane one value.
  double plane_reads = 0;
  /// The inputs whose rows lie along another of the kernel's axes than the last, with that axis.
  std::set<std::pair<ir::NodeId, std::size_t>> transposed_reads{};

  /// Returns how far the nearby reads go on an axis.
  ir::Interval reach(std::size_t axis) const;
  /// Whether the borders of all axes but the last cost so much that tiles which are far from them
  /// get code of their own. It is for kernels without windows.
  bool has_interior_code(const Shape& domain, const Target& target) const;
  /// Counts the load instructions of a work-item that has a patch of cells.
  double loads(const Shape& patch) const;
};

/// Returns the inputs of which some load is shifted along the row by more than one cell.
std::set<ir::NodeId> inputs_read_far(const ir::Graph& graph);

CellWork count_work(const Kernel& kernel, const Pipeline& pipeline);

}  // namespace pinion::optimizer
