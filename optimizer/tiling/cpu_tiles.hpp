// The tiles of the CPU schedule, and their cost model.
#pragma once

#include "optimizer/tiling/tiles.hpp"

namespace pinion::optimizer {

std::vector<RatedTile> rate_cpu_tiles(const Kernel& kernel, const Pipeline& pipeline,
                                      const Target& target);
Tile cpu_reduction_tile(const Shape& domain, std::size_t kept_axes);

/// How one row of every window lies in a work-item's local memory.
struct WindowLayout {
  /// The row's cells on each axis, which is 1 on the axis that streams.
  Shape span;
  /// How many cells on each axis precede those that the tile owns.
  Shape before;
};
WindowLayout window_layout(const Shape& domain, const Pipeline& pipeline, const Tile& tile,
                           const Target& target);

}  // namespace pinion::optimizer
