#pragma once

#include "optimizer/tiling/exchange.hpp"
#include "optimizer/tiling/tiles.hpp"

namespace pinion::optimizer {

/// Estimates the seconds that one launch of a kernel takes on a GPU.
class GpuCost {
 public:
  GpuCost(const Kernel& kernel, const Pipeline& pipeline, const Target& target);

  /// The estimate for a kernel without windows.
  double plain(const Tile& tile) const;
  /// The estimate for a kernel with windows.
  double windowed(const Tile& tile, const std::vector<NeighbourReads>& reads) const;
  /// Whether a group of this many work-items keeps its windows in registers.
  bool fits_registers(const Tile& tile, std::int64_t items) const;

  /// Counts the vectors that a work-item reads from memory for each row.
  double fetches(const Tile& tile) const;

 private:
  double registers(const Tile& tile, double published) const;
  /// Returns the fraction of its bytes that a launch moves at the speed of main memory, not of the
  /// cache.
  double uncached_fraction() const;

  const Kernel& kernel_;
  const Pipeline& pipeline_;
  const Target& target_;
  Traffic traffic_;
  /// The instructions and the inputs of one cell, summed over all stages.
  double instructions_ = 0;
  double inputs_ = 0;
  /// How many values each cell keeps from one row to the next.
  double kept_rows_ = 0;
  /// The most values that a cell has in use within a stage.
  double working_values_ = 0;
};

}  // namespace pinion::optimizer
