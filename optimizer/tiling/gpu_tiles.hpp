// The tiles of the GPU schedule.
#pragma once

#include "optimizer/tiling/tiles.hpp"

namespace pinion::optimizer {

std::vector<RatedTile> rate_gpu_tiles(const Kernel& kernel, const Pipeline& pipeline,
                                      const Target& target);
Tile gpu_reduction_tile(const Shape& domain, std::size_t kept_axes, const Target& target);

}  // namespace pinion::optimizer
