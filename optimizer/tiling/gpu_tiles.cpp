#include "optimizer/tiling/gpu_tiles.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "optimizer/tiling/exchange.hpp"
#include "optimizer/tiling/gpu_cost.hpp"

namespace pinion::optimizer {
namespace {

std::int64_t power_of_two_above(std::int64_t n) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(n)));
}

/// A tile without a halo, of up to `items` work-items with `rows` vectors each. It is at most
/// `widest` work-items wide, unless the other axes are too short to take the rest.
Tile plain_tile(const Shape& domain, std::size_t kept_axes, const Target& target,
                std::int64_t items, std::int64_t widest, std::int64_t rows, std::int64_t lanes) {
  const std::size_t rank = domain.size();
  Tile tile{.owned = Shape(rank),
            .items = Shape(rank, 1),
            .cells = Shape(rank, 1),
            .before = Shape(rank)};
  if (rank == 0) return tile;
  tile.cells.back() = lanes;
  if (rank > kept_axes + 1) tile.cells[kept_axes] = std::min(rows, domain[kept_axes]);

  items = std::min(items, static_cast<std::int64_t>(
                              std::bit_floor(static_cast<std::uint64_t>(target.max_group_items))));
  const auto grow = [&](std::size_t axis, std::int64_t limit) {
    const std::int64_t room = items / element_count(tile.items) * tile.items[axis];
    tile.items[axis] =
        std::min({limit, room, power_of_two_above(ceil_div(domain[axis], tile.cells[axis]))});
  };
  grow(rank - 1, widest);
  for (std::size_t axis = rank - 1; axis-- > kept_axes;) grow(axis, items);
  grow(rank - 1, items);
  for (std::size_t axis = 0; axis < rank; ++axis)
    tile.owned[axis] = tile.items[axis] * tile.cells[axis];
  return tile;
}

std::vector<Tile> plain_tiles(const Shape& domain, const Target& target) {
  std::vector<Tile> tiles;
  for (std::int64_t rows : {1, 2, 4}) {
    for (std::int64_t widest : {16, 32, 128}) {
      for (std::int64_t items : {128, 256}) {
        // Fewer lanes need fewer registers, and give a small grid more work-items.
        const std::int64_t fewest = rows == 1 ? 1 : target.lanes(domain);
        for (std::int64_t lanes = target.lanes(domain); lanes >= fewest; lanes /= 2) {
          Tile tile = plain_tile(domain, 0, target, items, widest, rows, lanes);
          if (std::ranges::count(tiles, tile) == 0) tiles.push_back(std::move(tile));
        }
      }
    }
  }
  return tiles;
}

/// What a work-item may hold, for a kernel with windows. Only `cells`, `streams` and `shuffles` are
/// set.
std::vector<Tile> patches(const Shape& domain, const Target& target) {
  const std::size_t rank = domain.size();
  std::vector<Tile> all;
  for (const bool streams : {true, false}) {
    if (streams ? rank == 1 : rank > 2) continue;
    const bool has_rows = rank > (streams ? 2 : 1);
    for (std::int64_t rows : has_rows ? Shape{1, 2, 3, 4, 6, 8} : Shape{1}) {
      for (std::int64_t lanes = target.lanes(domain); lanes >= 1; lanes /= 2) {
        Tile patch{.streams = streams, .cells = Shape(rank, 1)};
        patch.cells.at(rank - 1) = lanes;
        if (has_rows) patch.cells[rank - 2] = rows;
        all.push_back(patch);
        patch.shuffles = true;
        if (target.has_ptx) all.push_back(patch);
      }
    }
  }
  return all;
}

/// Sets the owned cells and the halo on one axis. False if the halo leaves none to own.
bool fit_halo(Tile& tile, std::size_t axis, const Kernel& kernel, const Pipeline& pipeline,
              const Shape& pooled) {
  const Shape& domain = kernel.domain;
  const std::int64_t span = tile.items[axis] * tile.cells[axis];
  // Work-items form a ring, so a tile that spans the field needs no halo.
  // On an axis of which a launch gets a range it does, since that may start anywhere.
  const bool spans_field = axis > (kernel.takes_columns ? 1U : 0U) &&
                           (pipeline.wraps[axis] ? span == domain[axis] : span >= domain[axis]);
  const std::int64_t granule = axis + 1 == domain.size() ? tile.cells[axis] : pooled[axis];
  tile.before[axis] = spans_field ? 0 : round_up(-pipeline.halo[axis].low, granule);
  tile.owned[axis] =
      span - tile.before[axis] - (spans_field ? 0 : round_up(pipeline.halo[axis].high, granule));
  return tile.owned[axis] > 0;
}

/// The work-groups that can be made of a patch. A streaming one has no length yet.
std::vector<Tile> groups_of(const Tile& patch, const Kernel& kernel, const Pipeline& pipeline,
                            const Target& target, const Shape& pooled) {
  const std::size_t rank = kernel.domain.size();
  const std::size_t first_axis = patch.streams ? 1 : 0;
  const bool has_rows = rank > first_axis + 1;
  Shape widths = has_rows ? Shape{8, 16, 32, 64} : Shape{32, 64, 128, 256};
  if (patch.shuffles) std::erase_if(widths, [](std::int64_t width) { return width > 32; });
  std::vector<Tile> all;
  for (std::int64_t width : widths) {
    for (std::int64_t height : has_rows ? Shape{4, 8, 12, 16, 20, 24, 32} : Shape{1}) {
      Tile tile = patch;
      tile.owned = tile.items = Shape(rank, 1);
      tile.before = Shape(rank);
      tile.items.back() = width;
      if (has_rows) tile.items[rank - 2] = height;
      bool fits = width * height <= target.max_group_items && width * height % 32 == 0;
      for (std::size_t axis = first_axis; axis < rank; ++axis)
        fits = fits && fit_halo(tile, axis, kernel, pipeline, pooled);
      if (fits) all.push_back(std::move(tile));
    }
  }
  return all;
}

std::set<std::int64_t> stream_lengths(std::int64_t extent, std::int64_t granule) {
  std::set<std::int64_t> lengths;
  for (std::int64_t wanted : {8, 16, 32, 48, 64, 80, 96, 112, 128, 160, 192, 256})
    lengths.insert(round_up(ceil_div(extent, ceil_div(extent, wanted)), granule));
  return lengths;
}

/// Returns the tile in which a work-item has one of a reduction's patches, and a group one block.
Tile tile_of(const ir::Reduce& reduction) {
  Tile tile{.owned = reduction.block,
            .items = reduction.block,
            .cells = reduction.patch,
            .before = Shape(reduction.block.size())};
  std::ranges::transform(tile.owned, tile.cells, tile.items.begin(), std::divides{});
  return tile;
}

/// Whether each work-item has whole patches of a pool.
bool holds_patches(const Tile& tile, const Shape& patch) {
  return tile.cells.back() == patch.back() && (tile.streams || tile.cells[0] % patch[0] == 0);
}

/// Unrolling by a window's depth turns the copies that age it into mere renaming.
std::int64_t unrolling_for(const Pipeline& pipeline) {
  std::int64_t rows = 2;
  for (const auto& [id, window] : pipeline.windows) rows = std::max(rows, window.rows);
  return std::min(rows, max_unrolled_rows);
}

std::vector<RatedTile> rate_plain_tiles(const Kernel& kernel, const Pipeline& pipeline,
                                        const Target& target) {
  const GpuCost cost(kernel, pipeline, target);
  const std::optional<Shape> pooled = pool_patch(kernel);
  const ir::Reduce* reduction = find_reduction(kernel);
  std::map<Shape, PatchWork> work_by_patch;
  std::vector<RatedTile> rated;
  for (Tile tile : reduction != nullptr ? std::vector{tile_of(*reduction)}
                                        : plain_tiles(kernel.domain, target)) {
    if (pooled && !holds_patches(tile, *pooled)) continue;
    if (!work_by_patch.contains(tile.cells)) work_by_patch[tile.cells] = cost.work_of(tile, {});
    const bool has_rows = tile.cells.size() > 1 && tile.cells[0] > 1;
    for (const bool prefetches : {false, true}) {
      if (prefetches &&
          !(target.has_ptx && has_rows && cost.cell_work().divisions > 0 && reduction == nullptr))
        continue;
      tile.prefetches = prefetches;
      rated.push_back(
          {tile, target.launch_seconds + cost.seconds(tile, work_by_patch[tile.cells], {})});
    }
  }
  return rated;
}

std::vector<RatedTile> rate_windowed_tiles(const Kernel& kernel, const Pipeline& pipeline,
                                           const Target& target) {
  const GpuCost cost(kernel, pipeline, target);
  const std::optional<Shape> pooled = pool_patch(kernel);
  const Shape granules = pooled.value_or(Shape(kernel.domain.size(), 1));
  std::vector<RatedTile> rated;
  for (Tile& patch : patches(kernel.domain, target)) {
    if (!cost.fits_registers(patch, {}, 1) || (pooled && !holds_patches(patch, *pooled))) continue;
    const std::vector<NeighbourReads> reads = find_neighbour_reads(pipeline, patch);
    const PatchWork work = cost.work_of(patch, reads);
    // More addresses than this cost registers and instructions that the prefetch does not repay.
    constexpr double max_prefetches = 6;
    patch.prefetches = target.has_ptx && patch.streams && work.fetches <= max_prefetches;
    for (Tile& tile : groups_of(patch, kernel, pipeline, target, granules)) {
      if (!cost.fits_registers(tile, work, element_count(tile.items))) continue;
      const Exchange exchange = plan_exchange(pipeline, reads, tile, target);
      if (exchange.local_bytes(tile, target) >= target.local_bytes) continue;
      for (std::int64_t length :
           tile.streams ? stream_lengths(kernel.domain[0], granules[0]) : std::set{tile.owned[0]}) {
        tile.owned[0] = length;
        for (std::int64_t unrolled : tile.streams ? Shape{unrolling_for(pipeline), 1} : Shape{1}) {
          tile.unrolled = unrolled;
          rated.push_back({tile, target.launch_seconds + cost.seconds(tile, work, exchange)});
        }
      }
    }
  }
  return rated;
}

}  // namespace

Tile gpu_reduction_tile(const Shape& domain, std::size_t kept_axes, const Target& target) {
  const bool is_one_row = domain.size() == kept_axes + 1;
  // A small grid has shorter patches, so that more units share it.
  const bool is_small = element_count(domain) <= 1024 * target.compute_units;
  return plain_tile(domain, kept_axes, target, is_one_row ? 1024 : 256, 32, is_small ? 1 : 4,
                    target.lanes(domain));
}

std::vector<RatedTile> rate_gpu_tiles(const Kernel& kernel, const Pipeline& pipeline,
                                      const Target& target) {
  return pipeline.windows.empty() ? rate_plain_tiles(kernel, pipeline, target)
                                  : rate_windowed_tiles(kernel, pipeline, target);
}

}  // namespace pinion::optimizer
