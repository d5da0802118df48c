// What both schedules know about tiles: their counts, and the memory traffic of a launch.
#pragma once

#include <optional>
#include <vector>

#include "optimizer/tiling/stages.hpp"

namespace pinion::optimizer {

struct RatedTile {
  Tile tile;
  /// The cost model's estimate for one launch.
  double seconds;
};

/// Returns how many tiles cover each axis.
Shape tile_counts(const Shape& domain, const Shape& owned);

/// Returns the number at whose multiples an axis may be cut without changing any bits.
std::int64_t region_granule(const Kernel& kernel, const Target& target, std::size_t axis);

/// Returns the kernel's first reduction, or null if it has none.
const ir::Reduce* find_reduction(const Kernel& kernel);

/// Returns the patch of the kernel's pools, if it has any. No tile may cut a patch. The shape is
/// empty if their patches differ, and then no tile suits.
std::optional<Shape> pool_patch(const Kernel& kernel);

/// The bytes that a launch must read and write if no cell is read twice.
struct Traffic {
  double read = 0;
  double written = 0;
  /// The mean bytes of the elements among them.
  double element_bytes = 0;
};
Traffic traffic_of(const Kernel& kernel, const Target& target);

}  // namespace pinion::optimizer
