#pragma once

#include "optimizer/tiling/tiles.hpp"

namespace pinion::optimizer {

std::vector<RatedTile> rate_cpu_tiles(const Kernel& kernel, const Pipeline& pipeline,
                                      const Target& target);
Tile cpu_reduction_tile(const Shape& domain, std::size_t kept_axes);

/// How one row of every window lies in a work-item's local memory.
struct WindowLayout {
  /// Its cells on each axis; 1 on the axis that streams.
  Shape span;
  /// How many of them precede the owned cells.
  Shape before;
};
WindowLayout window_layout(const Shape& domain, const Pipeline& pipeline, const Tile& tile,
                           const Target& target);

}  // namespace pinion::optimizer
