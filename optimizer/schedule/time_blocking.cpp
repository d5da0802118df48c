#include "optimizer/schedule/time_blocking.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "optimizer/tiling/tile_choice.hpp"

namespace pinion::optimizer {
namespace {

/// Returns the place of the kernel that moves the most memory.
std::size_t main_kernel(const TimeBlock& block, const Target& target) {
  const auto& kernels = block.sequence.kernels;
  const auto bytes_moved = [&](const FusedKernel& fused) {
    const Traffic traffic = traffic_of(fused.kernel, target);
    return traffic.read + traffic.written;
  };
  return std::ranges::max_element(kernels, {}, bytes_moved) - kernels.begin();
}

}  // namespace

bool is_too_long(const Assignments& step, std::int64_t steps, const Target& target) {
  return steps * step.values.graph.operation_count() >
         (target.schedule_kind == ScheduleKind::gpu ? 2000 : 1000);
}

std::vector<TimeBlock> schedule_blocks(const Candidate& single, const PassContext& context,
                                       PassLog& log) {
  std::vector<TimeBlock> blocks;
  for (const std::int64_t steps : {2, 3, 4, 5, 6, 8, 10, 12, 16, 24}) {
    if (steps > context.options.max_steps || is_too_long(single.assignments, steps, context.target))
      break;
    TimeBlock block = single;
    block.name.replace(0, phase_name(1).size(), phase_name(steps));
    block.steps = steps;
    block = run_candidate_passes(std::move(block), context, log);
    if (!block.fits) break;
    const bool is_past_the_best =
        !blocks.empty() && block.seconds_per_step() > 1.15 * blocks.back().seconds_per_step();
    blocks.push_back(std::move(block));
    if (is_past_the_best) break;
  }
  return blocks;
}

std::vector<TimeBlock> choose_blocks(const std::vector<TimeBlock>& blocks,
                                     double seconds_per_step) {
  std::vector<TimeBlock> chosen;
  if (blocks.empty()) return chosen;
  std::int64_t longest = std::ranges::min_element(blocks, {}, &TimeBlock::seconds_per_step)->steps;
  for (const TimeBlock& block : blocks | std::views::reverse) {
    // The estimates are rough, so a block must promise a clear gain.
    if (block.steps > longest || block.seconds_per_step() >= 0.85 * seconds_per_step) continue;
    chosen.push_back(block);
    // Short strides are common, and one more pass over memory would nearly double their time.
    longest = std::max((block.steps + 1) / 2, std::min<std::int64_t>(block.steps - 1, 4));
  }
  return chosen;
}

std::vector<TimeBlock> promising_variants(const std::vector<TimeBlock>& blocks,
                                          const Target& target, std::size_t max_count) {
  struct Variant {
    const TimeBlock* block;
    RatedTile rated;
    double rank;
  };
  std::vector<Variant> variants;
  for (const TimeBlock& block : blocks) {
    // Among many kernels, one kernel's tile matters too little.
    constexpr std::size_t max_kernels = 8;
    const std::size_t kernels = block.sequence.kernels.size();
    if (max_count == 0 || kernels == 0 || kernels > max_kernels) continue;
    const FusedKernel& main = block.sequence.kernels[main_kernel(block, target)];
    if (main.is_call) continue;
    // The tiles of a resident kernel depend on each other, so it is tried only as it is.
    if (!block.sequence.resident_kernels.empty()) {
      variants.push_back(
          {&block, {main.kernel.tile, block.sequence.seconds}, block.seconds_per_step()});
      continue;
    }
    const std::vector<RatedTile> tiles = rate_tiles(main.kernel, target);
    // Each variant makes those that resemble it less interesting.
    std::map<std::pair<Shape, Shape>, int> alike;
    double seen = 0;
    for (const auto& [tile, seconds] : tiles) {
      const double total = block.sequence.seconds - tiles[0].seconds + seconds;
      const int repeats = tile.items.empty() ? 0 : alike[{tile.cells, tile.items}]++;
      const double penalty = 1 + 0.1 * repeats + 0.04 * std::sqrt(seen++);
      variants.push_back(
          {&block, {tile, total}, total / static_cast<double>(block.steps) * penalty});
    }
  }
  std::ranges::stable_sort(variants, {}, &Variant::rank);
  std::vector<TimeBlock> chosen;
  for (std::size_t k = 0; k < std::min(max_count, variants.size()); ++k) {
    TimeBlock& block = chosen.emplace_back(*variants[k].block);
    block.sequence.kernels[main_kernel(block, target)].kernel.tile = variants[k].rated.tile;
    block.sequence.seconds = variants[k].rated.seconds;
  }
  return chosen;
}

}  // namespace pinion::optimizer
