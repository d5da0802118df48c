#include "optimizer/tiling/cpu_tiles.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "optimizer/kernel/stencil.hpp"

namespace pinion::optimizer {
namespace {

// Estimates for one core of a recent x86 server.
constexpr double cpu_cycle_seconds = 0.32e-9;
constexpr double instructions_per_cycle = 1.7;
constexpr double cycles_per_row = 50;
constexpr double bytes_per_second_per_core = 14e9;
constexpr double last_cache_bytes_per_second = 25e9;
constexpr double first_cache_bytes = 32 << 10;
constexpr double second_cache_bytes = 400 << 10;
constexpr double last_cache_bytes = 8 << 20;

/// Lengths near `wanted` that divide an axis evenly, as multiples of `granule`.
std::set<std::int64_t> even_lengths(std::int64_t extent, const Shape& wanted,
                                    std::int64_t granule) {
  std::set<std::int64_t> lengths;
  for (std::int64_t length : wanted)
    lengths.insert(round_up(ceil_div(extent, ceil_div(extent, length)), granule));
  return lengths;
}

std::vector<Tile> candidates(const Shape& domain, const Target& target) {
  std::vector<Tile> tiles{{.streams = domain.size() > 1}};
  for (std::size_t axis = 0; axis < domain.size(); ++axis) {
    const bool is_last = axis + 1 == domain.size();
    Shape wanted{8, 16, 24, 32, 48, 64, 96};
    if (is_last) wanted = {128, 256, 512, 1024, 2048, 4096, 16384};
    if (axis == 0 && !is_last) {
      wanted.clear();
      for (std::int64_t tiles_per_core : {1, 2, 4, 8})
        wanted.push_back(ceil_div(domain[0], tiles_per_core * target.compute_units));
      wanted.push_back(domain[0]);
    }
    std::vector<Tile> longer;
    for (const Tile& tile : tiles) {
      for (std::int64_t length :
           even_lengths(domain[axis], wanted, is_last ? target.lanes(domain) : 1)) {
        longer.push_back({.owned = joined(tile.owned, {length}), .streams = tile.streams});
      }
    }
    tiles = std::move(longer);
  }
  return tiles;
}

/// A tile with pools is one patch wide, and a whole number of patches long.
std::vector<Tile> fitted_to(const Shape& patch, std::vector<Tile> tiles) {
  for (Tile& tile : tiles) {
    const std::int64_t length = tile.streams ? round_up(tile.owned[0], patch[0]) : patch[0];
    tile.owned = with_rows(patch, length);
  }
  std::ranges::sort(tiles, {}, &Tile::owned);
  tiles.erase(std::unique(tiles.begin(), tiles.end()), tiles.end());
  return tiles;
}

double window_bytes(const Kernel& kernel, const Pipeline& pipeline, const Tile& tile,
                    const Target& target) {
  const std::int64_t row = element_count(window_layout(kernel.domain, pipeline, tile, target).span);
  std::int64_t rows = 0;
  for (const auto& [id, window] : pipeline.windows) rows += tile.streams ? window.rows : 1;
  return static_cast<double>(rows * row * target.real_bytes());
}

double instructions_of(const Kernel& kernel, const Stage& stage) {
  double count = 2 + static_cast<double>(stage.results.size() + stage.sinks.size());
  for (const Tap& tap : stage.taps) count += tap.offset.back() == 0 ? 0.5 : 1;
  for (ir::NodeId id : stage.nodes) {
    const ir::Node& node = kernel.graph[id];
    const bool reads_memory =
        node.is_given() || (node.gathers() && kernel.graph[node.operands[0]].is_given());
    // Away from the edges, the choice of a border's value is gone.
    const bool is_border = chooses_at_border(kernel.graph, node);
    count += reads_memory ? 1 : static_cast<double>(is_border ? 0 : cost_of(kernel.graph, node));
  }
  return count;
}

double estimate(const Kernel& kernel, const Pipeline& pipeline,
                const std::vector<double>& instructions, const Tile& tile, const Target& target) {
  const Shape& domain = kernel.domain;
  const std::int64_t lanes = target.lanes(domain);
  const auto length = [&](std::size_t axis, const ir::Interval& margin) {
    const std::int64_t granule = axis + 1 == domain.size() ? lanes : 1;
    const std::int64_t cells =
        tile.owned[axis] + round_up(-margin.low, granule) + round_up(margin.high, granule);
    return static_cast<double>(
        pipeline.wraps[axis] ? cells : std::min(cells, round_up(domain[axis], granule)));
  };

  const double windows = window_bytes(kernel, pipeline, tile, target);
  const double cache_penalty =
      1 + (windows > first_cache_bytes ? 0.1 : 0) + (windows > second_cache_bytes ? 0.15 : 0);
  double cycles = 0;
  for (std::size_t number = 0; number < pipeline.stages.size(); ++number) {
    const Stage& stage = pipeline.stages[number];
    double rows = 1;
    for (std::size_t axis = 0; axis + 1 < domain.size(); ++axis)
      rows *= length(axis, stage.margin[axis]);
    const double vectors =
        length(domain.size() - 1, stage.margin.back()) / static_cast<double>(lanes);
    cycles += rows * (cycles_per_row +
                      vectors * instructions[number] * cache_penalty / instructions_per_cycle);
  }

  // The hardware's prefetcher needs a run of cells to get going.
  const Traffic traffic = traffic_of(kernel, target);
  double reread = 1;
  for (std::size_t axis = 0; axis < domain.size(); ++axis) {
    ir::Interval halo = pipeline.halo[axis];
    halo = {halo.low - 1, halo.high + 1};
    reread *= length(axis, halo) / static_cast<double>(tile.owned[axis]);
  }
  const bool whole_rows = domain.empty() || tile.owned.back() >= domain.back();
  const double restarts = whole_rows ? 1 : 1 + 256 / static_cast<double>(tile.owned.back());
  const double cached = traffic.read + traffic.written < last_cache_bytes ? 0.3 : 1;
  const auto tiles = static_cast<double>(element_count(tile_counts(domain, tile.owned)));
  const double memory = (traffic.read * reread + traffic.written) * restarts * cached / tiles /
                        bytes_per_second_per_core;

  // Each layer of a tile goes over all its windows, and those that outgrow the second cache come
  // from further away.
  const double evicted = std::clamp((windows / second_cache_bytes - 1) / 4, 0.0, 1.0);
  const double refills = tile.streams ? evicted * windows * length(0, pipeline.halo[0]) : 0;

  // A last, uneven wave, or a core that is slowed, leaves the others idle.
  const auto cores = static_cast<double>(target.compute_units);
  const double waves = std::ceil(tiles / cores) + 0.1;
  return target.launch_seconds +
         waves * (cycles * cpu_cycle_seconds + memory + refills / last_cache_bytes_per_second);
}

}  // namespace

WindowLayout window_layout(const Shape& domain, const Pipeline& pipeline, const Tile& tile,
                           const Target& target) {
  WindowLayout layout{Shape(domain.size(), 1), Shape(domain.size())};
  for (std::size_t axis = tile.streams ? 1 : 0; axis < domain.size(); ++axis) {
    std::int64_t before = -pipeline.halo[axis].low;
    std::int64_t after = pipeline.halo[axis].high;
    if (axis + 1 == domain.size()) {
      // Stages compute whole vectors, whose spare lanes read further still.
      const std::int64_t lanes = target.lanes(domain);
      before = round_up(before + lanes - 1, lanes);
      after = round_up(after + lanes - 1, lanes);
    }
    layout.before[axis] = before;
    layout.span[axis] = before + tile.owned[axis] + after;
  }
  return layout;
}

Tile cpu_reduction_tile(const Shape& domain, std::size_t kept_axes) {
  // Each lane adds up a row, then the rows: both runs are short enough to stay accurate.
  constexpr std::int64_t longest_row = 2048;
  constexpr std::int64_t max_rows = 64;
  Tile tile{.owned = Shape(domain.size(), 1), .streams = domain.size() > 1};
  tile.owned.back() = std::min(longest_row, round_up(domain.back(), 16));
  std::int64_t rows = max_rows;
  for (std::size_t axis = domain.size() - 1; axis-- > kept_axes; rows /= tile.owned[axis]) {
    tile.owned[axis] = std::min(rows, domain[axis]);
  }
  return tile;
}

std::vector<RatedTile> rate_cpu_tiles(const Kernel& kernel, const Pipeline& pipeline,
                                      const Target& target) {
  std::vector<double> instructions;
  instructions.reserve(pipeline.stages.size());
  for (const Stage& stage : pipeline.stages) instructions.push_back(instructions_of(kernel, stage));
  const ir::Reduce* reduction = find_reduction(kernel);
  std::vector<Tile> tiles =
      reduction != nullptr ? std::vector{cpu_reduction_tile(kernel.domain, reduction->kept_axes)}
                           : candidates(kernel.domain, target);
  if (const std::optional<Shape> patch = pool_patch(kernel))
    tiles = fitted_to(*patch, std::move(tiles));
  std::vector<RatedTile> rated;
  for (const Tile& tile : tiles) {
    // Past its local memory, PoCL aborts the process. The rest is room for alignment.
    if (window_bytes(kernel, pipeline, tile, target) >
        0.95 * static_cast<double>(target.local_bytes))
      continue;
    rated.push_back({tile, estimate(kernel, pipeline, instructions, tile, target)});
  }
  return rated;
}

}  // namespace pinion::optimizer
