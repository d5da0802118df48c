// Counts what a kernel does for one cell on a GPU, whatever its tile.
#pragma once

#include <map>
#include <set>

#include "optimizer/tiling/stages.hpp"

namespace pinion::optimizer {

/// All counts are summed over the stages.
struct CellWork {
  /// The instructions of the arithmetic, apart from the three kinds that follow.
  double instructions = 0;
  /// Divisions and square roots.
  double divisions = 0;
  /// Choices between a cell and a border's value.
  double borders = 0;
  /// Choices between two cells near a clamping or reflecting border.
  double edge_cases = 0;
  double reductions = 0;
  /// The inputs that pass through windows.
  double fetches = 0;
  /// The values that are kept from one row to the next while streaming.
  double kept_values = 0;
  /// The most values that are in use at once within a stage.
  double live_values = 0;
  /// For each input that is read straight from memory near the cell itself, the offsets of the
  /// reads.
  std::map<ir::NodeId, std::set<Shape>> nearby_reads{};
  /// Other reads from memory, which differ from lane to lane or are the same along a row.
  double lane_reads = 0;
  double row_reads = 0;

  /// Counts the load instructions of a work-item that has a patch of cells.
  double loads(const Shape& patch) const;
};

CellWork count_work(const Kernel& kernel, const Pipeline& pipeline);

}  // namespace pinion::optimizer
