// The cost model for GPUs, which docs/internals/kernels.md describes.
#pragma once

#include "optimizer/tiling/exchange.hpp"
#include "optimizer/tiling/gpu_work.hpp"
#include "optimizer/tiling/tiles.hpp"

namespace pinion::optimizer {

/// What a work-item does for its patch, in each row that it streams through.
struct PatchWork {
  double fetches = 0;
  double loads = 0;
  double shuffles = 0;
  /// The values that it writes to local memory for its neighbours.
  double published = 0;
};

/// Estimates the time of one launch of a kernel.
class GpuCost {
 public:
  GpuCost(const Kernel& kernel, const Pipeline& pipeline, const Target& target);

  /// `reads` is from `find_neighbour_reads`.
  PatchWork work_of(const Tile& patch, const std::vector<NeighbourReads>& reads) const;
  /// Estimates the registers that a work-item would like to have.
  double registers(const Tile& tile, const PatchWork& work) const;
  /// Whether a group of this many work-items keeps nearly all of its values in registers.
  bool fits_registers(const Tile& tile, const PatchWork& work, std::int64_t items) const;
  /// Returns the time on the device, to which the launch itself must be added.
  double seconds(const Tile& tile, const PatchWork& work, const Exchange& exchange) const;

  const CellWork& cell_work() const { return cell_; }
  static double registers_allowed(std::int64_t items);

 private:
  /// The cycles for which one work-group occupies each part of its compute unit.
  struct Demand {
    double issue = 0;
    double transfers = 0;
    double cache = 0;
    double memory = 0;
    /// The cycles that the group takes if it is alone.
    double latency = 0;

    double cycles_for(double groups) const;
  };

  double instructions_per_row(const Tile& tile, const PatchWork& work) const;
  /// Returns the bytes that all tiles read together, halos included.
  double bytes_read(const Tile& tile, double groups, double rows) const;
  /// Returns the fraction of the planes that come from main memory, and not from the cache.
  double uncached_fraction() const;
  /// Returns the bytes that a unit moves to or from main memory in a cycle.
  double memory_rate(const Tile& tile, const PatchWork& work) const;
  Demand demand_of(const Tile& tile, const PatchWork& work, const Exchange& exchange,
                   double groups) const;

  const Kernel& kernel_;
  const Pipeline& pipeline_;
  const Target& target_;
  const GpuWeights& weights_ = target_.weights;
  const Traffic traffic_ = traffic_of(kernel_, target_);
  const CellWork cell_ = count_work(kernel_, pipeline_);
  /// The 32-bit words of a real.
  const double words_ = static_cast<double>(target_.real_bytes()) / 4;
  /// For each axis, the bytes of each input times the cells that its nearby reads span beyond one.
  std::vector<double> spanned_bytes_;
};

}  // namespace pinion::optimizer
