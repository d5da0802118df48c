#include "optimizer/exchange.hpp"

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
    found.share.cell[axis] = floor_mod(position, tile.cells[axis]);
    found.distance[axis] = floor_div(position, tile.cells[axis]);
    if (found.distance[axis] == 0) continue;
    const bool along_row_only = axis + 1 == cell.size() && found.route == Location::own;
    found.route = tile.shuffles && along_row_only ? Location::shuffle : Location::local_memory;
  }
  return found;
}

std::vector<Needs> find_needs(const Pipeline& pipeline, const Tile& tile) {
  const std::vector<Shape> cells = positions_in(tile.cells);
  std::vector<Needs> all;
  for (std::size_t stage = 0; stage < pipeline.stages.size(); ++stage) {
    std::set<Share> published;
    std::set<std::pair<Share, std::int64_t>> shuffled;
    for (const Tap& tap : pipeline.stages[stage].taps) {
      for (const Shape& cell : cells) {
        Location found = locate(pipeline, tile, stage, tap, cell);
        if (found.route == Location::local_memory)
          published.insert(std::move(found.share));
        else if (found.route == Location::shuffle)
          shuffled.emplace(std::move(found.share), found.distance.back());
      }
    }
    all.push_back({{published.begin(), published.end()}, std::ssize(shuffled)});
  }
  return all;
}

Exchange plan_exchange(const Pipeline& pipeline, const std::vector<Needs>& needs, const Tile& tile,
                       const Target& target) {
  // Sharing a round saves a barrier, but is not worth crowding out other work-groups.
  const std::int64_t roomy =
      target.local_bytes / 2 / Exchange{.slots = 1}.local_bytes(tile, target);
  Exchange exchange;
  for (std::size_t stage = 0; stage < needs.size(); ++stage) {
    const std::vector<Share>& wanted = needs[stage].through_local_memory;
    if (wanted.empty()) continue;
    const auto can_join = [&](const Round& round) {
      return std::ssize(round.shares) + std::ssize(wanted) <= roomy &&
             std::ranges::all_of(wanted, [&](const Share& share) {
               return share.age > 0 || pipeline.windows.at(share.source).stage < round.first_stage;
             });
    };
    if (exchange.rounds.empty() || !can_join(exchange.rounds.back()))
      exchange.rounds.push_back({stage, {}});
    std::vector<Share>& shares = exchange.rounds.back().shares;
    for (const Share& share : wanted) {
      if (std::ranges::count(shares, share) == 0) shares.push_back(share);
    }
    exchange.slots = std::max(exchange.slots, std::ssize(shares));
  }
  return exchange;
}

}  // namespace pinion::optimizer
