// The tiles of the GPU schedule.
#pragma once

#include "optimizer/tiling/tiles.hpp"

namespace pinion::optimizer {

/// The most rows that one turn of a streaming loop computes.
constexpr std::int64_t max_unrolled_rows = 3;

std::vector<RatedTile> rate_gpu_tiles(const Kernel& kernel, const Pipeline& pipeline,
                                      const Target& target);
Tile gpu_reduction_tile(const Shape& domain, std::size_t kept_axes, const Target& target);

}  // namespace pinion::optimizer
