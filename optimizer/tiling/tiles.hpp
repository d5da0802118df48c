// The ways to divide a kernel's domain, and what each is expected to cost.
#pragma once

#include <vector>

#include "optimizer/tiling/stages.hpp"

namespace pinion::optimizer {

struct RatedTile {
  Tile tile;
  /// The cost model's estimate for one launch.
  double seconds;
};

/// Returns the tiles that fit the device, fastest first. All give the same bits. There is none if
/// the kernel's windows are too large.
std::vector<RatedTile> rate_tiles(const Kernel& kernel, const Target& target);

/// Returns the tile for a reduction over all but the first `kept_axes` of a domain. There is only
/// one, since it fixes the order of the operations.
Tile reduction_tile(const Shape& domain, std::size_t kept_axes, const Target& target);

/// Returns how many tiles cover each axis.
Shape tile_counts(const Shape& domain, const Shape& owned);

/// Returns the number at whose multiples the first axis may be cut without changing any bits.
std::int64_t region_granule(const Kernel& kernel, const Target& target);

/// Returns the kernel's first reduction, or null if it has none.
const ir::Reduce* find_reduction(const Kernel& kernel);

/// The bytes that a launch must read and write if no cell is read twice.
struct Traffic {
  double read = 0;
  double written = 0;
};
Traffic traffic_of(const Kernel& kernel, const Target& target);

}  // namespace pinion::optimizer
