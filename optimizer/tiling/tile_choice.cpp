#include "optimizer/tiling/tile_choice.hpp"

#include <algorithm>

#include "optimizer/tiling/cpu_tiles.hpp"
#include "optimizer/tiling/gpu_tiles.hpp"

namespace pinion::optimizer {

std::vector<RatedTile> rate_tiles(const Kernel& kernel, const Target& target) {
  if (target.schedule_kind == ScheduleKind::host) return {{Tile{}, 0}};
  if (pool_patch(kernel) == Shape{}) return {};
  const Pipeline pipeline = find_stages(kernel, target);
  std::vector<RatedTile> tiles = target.schedule_kind == ScheduleKind::gpu
                                     ? rate_gpu_tiles(kernel, pipeline, target)
                                     : rate_cpu_tiles(kernel, pipeline, target);
  std::ranges::stable_sort(tiles, {}, &RatedTile::seconds);
  return tiles;
}

std::optional<RatedTile> BestTiles::find(const Kernel& kernel) {
  constexpr std::size_t max_remembered = 64;
  for (const auto& [twin, best] : known_) {
    if (compute_the_same(twin, kernel)) return best;
  }
  const std::vector<RatedTile> tiles = rate_tiles(kernel, target_);
  known_.emplace_front(kernel, tiles.empty() ? std::nullopt : std::optional(tiles[0]));
  if (known_.size() > max_remembered) known_.pop_back();
  return known_.front().second;
}

std::optional<Tile> tile_within(const Kernel& kernel, Target target, std::int64_t max_items) {
  if (find_reduction(kernel) != nullptr) {
    Tile tile = kernel.tile;
    while (element_count(tile.items) > max_items) *std::ranges::max_element(tile.items) /= 2;
    return tile;
  }
  target.max_group_items = max_items;
  const std::vector<RatedTile> tiles = rate_tiles(kernel, target);
  return tiles.empty() ? std::nullopt : std::optional(tiles[0].tile);
}

Tile reduction_tile(const Shape& domain, std::size_t kept_axes, const Target& target) {
  return target.schedule_kind == ScheduleKind::gpu ? gpu_reduction_tile(domain, kept_axes, target)
                                                   : cpu_reduction_tile(domain, kept_axes);
}

}  // namespace pinion::optimizer
