#include "optimizer/tiling/exchange.hpp"

#include <algorithm>
#include <set>

namespace pinion::optimizer {

Location locate(const Pipeline& pipeline, const Tile& tile, std::size_t stage, const Tap& tap,
                const Shape& cell) {
  Location found{{tap.source, tile.streams ? pipeline.age(stage, tap) : 0, cell},
                 Shape(cell.size()),
                 Location::own};
  for (std::size_t axis = tile.streams ? 1 : 0; axis < cell.size(); ++axis) {
    const std::int64_t position = cell[axis] + tap.offset[axis];
    found.window_cell.cell[axis] = floor_mod(position, tile.cells[axis]);
    found.distance[axis] = floor_div(position, tile.cells[axis]);
    if (found.distance[axis] == 0) continue;
    const bool along_row_only = axis + 1 == cell.size() && found.route == Location::own;
    found.route = tile.shuffles && along_row_only ? Location::shuffle : Location::local_memory;
  }
  return found;
}

std::vector<NeighbourReads> find_neighbour_reads(const Pipeline& pipeline, const Tile& tile) {
  const std::vector<Shape> cells = positions_in(tile.cells);
  std::vector<NeighbourReads> all;
  for (std::size_t stage = 0; stage < pipeline.stages.size(); ++stage) {
    std::set<WindowCell> published;
    std::set<std::pair<WindowCell, std::int64_t>> shuffled;
    for (const Tap& tap : pipeline.stages[stage].taps) {
      for (const Shape& cell : cells) {
        Location found = locate(pipeline, tile, stage, tap, cell);
        if (found.route == Location::local_memory)
          published.insert(std::move(found.window_cell));
        else if (found.route == Location::shuffle)
          shuffled.emplace(std::move(found.window_cell), found.distance.back());
      }
    }
    all.push_back({{published.begin(), published.end()}, std::ssize(shuffled)});
  }
  return all;
}

Exchange plan_exchange(const Pipeline& pipeline, const std::vector<NeighbourReads>& reads,
                       const Tile& tile, const Target& target) {
  // Joining a barrier group saves a barrier, but is not worth crowding out other work-groups.
  const std::int64_t roomy =
      target.local_bytes / 2 / Exchange{.slots = 1}.local_bytes(tile, target);
  Exchange exchange;
  for (std::size_t stage = 0; stage < reads.size(); ++stage) {
    const std::vector<WindowCell>& wanted = reads[stage].through_local_memory;
    if (wanted.empty()) continue;
    const auto can_join = [&](const BarrierGroup& barrier_group) {
      return std::ssize(barrier_group.window_cells) + std::ssize(wanted) <= roomy &&
             std::ranges::all_of(wanted, [&](const WindowCell& window_cell) {
               return window_cell.age > 0 ||
                      pipeline.windows.at(window_cell.source).stage < barrier_group.first_stage;
             });
    };
    if (exchange.barrier_groups.empty() || !can_join(exchange.barrier_groups.back()))
      exchange.barrier_groups.push_back({stage, {}});
    std::vector<WindowCell>& window_cells = exchange.barrier_groups.back().window_cells;
    for (const WindowCell& window_cell : wanted) {
      if (std::ranges::count(window_cells, window_cell) == 0) window_cells.push_back(window_cell);
    }
    exchange.slots = std::max(exchange.slots, std::ssize(window_cells));
  }
  return exchange;
}

}  // namespace pinion::optimizer
