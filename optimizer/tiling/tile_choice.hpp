// The tiles that a kernel can have on a target, whichever schedule that has.
#pragma once

#include <deque>
#include <optional>

#include "optimizer/tiling/tiles.hpp"

namespace pinion::optimizer {

/// Returns the tiles that fit the device, fastest first. All give the same bits. There is none if
/// the kernel's windows are too large.
std::vector<RatedTile> rate_tiles(const Kernel& kernel, const Target& target);

/// Finds kernels' fastest tiles. A long circuit is mostly a loop, so its kernels repeat, and the
/// latest few are remembered.
class BestTiles {
 public:
  explicit BestTiles(const Target& target) : target_(target) {}

  std::optional<RatedTile> find(const Kernel& kernel);

 private:
  Target target_;
  std::deque<std::pair<Kernel, std::optional<RatedTile>>> known_;
};

/// Returns the tile for a reduction over all but the first `kept_axes` of a domain. There is only
/// one, since it fixes the order of the operations.
Tile reduction_tile(const Shape& domain, std::size_t kept_axes, const Target& target);

/// Returns another tile for a kernel whose group has turned out too large for its device, if there
/// is one with at most `max_items` work-items. A reduction keeps its blocks.
std::optional<Tile> tile_within(const Kernel& kernel, Target target, std::int64_t max_items);

}  // namespace pinion::optimizer
