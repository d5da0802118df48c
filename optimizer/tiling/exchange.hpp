// In the GPU schedule, windows live in the registers of work-items. This file plans how the cells
// at the edge of one work-item's patch reach its neighbours.
#pragma once

#include <vector>

#include "optimizer/tiling/stages.hpp"

namespace pinion::optimizer {

/// One cell of a window in a work-item's patch. `age` counts the rows since it was computed.
struct WindowCell {
  ir::NodeId source;
  std::int64_t age;
  Shape cell;

  auto operator<=>(const WindowCell&) const = default;
};

/// Where a stage finds the value that a tap needs for one of its own cells.
struct Location {
  enum Route : std::uint8_t { own, shuffle, local_memory };

  WindowCell window_cell;
  /// How many work-items away the value is, on each axis.
  Shape distance;
  Route route;
};

Location locate(const Pipeline& pipeline, const Tile& tile, std::size_t stage, const Tap& tap,
                const Shape& cell);

/// The values that a stage reads from other work-items.
struct NeighbourReads {
  std::vector<WindowCell> through_local_memory{};
  std::int64_t shuffles = 0;
};

/// Returns the reads of each stage. They depend only on the tile's `cells`, `streams` and
/// `shuffles`.
std::vector<NeighbourReads> find_neighbour_reads(const Pipeline& pipeline, const Tile& tile);

/// Values that are written to local memory before one barrier, for `first_stage` and perhaps some
/// stages after it.
struct BarrierGroup {
  std::size_t first_stage;
  std::vector<WindowCell> window_cells;
};

/// A kernel's barrier groups. They alternate between two banks of local memory, so that each needs
/// just one barrier.
struct Exchange {
  std::vector<BarrierGroup> barrier_groups{};
  /// How many values each work-item has in one bank.
  std::int64_t slots = 0;

  std::int64_t local_bytes(const Tile& tile, const Target& target) const {
    return 2 * slots * element_count(tile.items) * target.real_bytes();
  }
};

Exchange plan_exchange(const Pipeline& pipeline, const std::vector<NeighbourReads>& reads,
                       const Tile& tile, const Target& target);

}  // namespace pinion::optimizer
