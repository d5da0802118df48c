#include "optimizer/schedule/time_blocking.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "optimizer/kernel/stencil.hpp"
#include "optimizer/tiling/tile_choice.hpp"

namespace pinion::optimizer {
namespace {

using ir::NodeId;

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

std::vector<TimeBlock> schedule_blocks(const Assignments& step, const PassContext& context,
                                       PassLog& log) {
  std::vector<TimeBlock> blocks;
  for (const std::int64_t steps : {2, 3, 4, 5, 6, 8, 10, 12, 16, 24}) {
    if (steps > context.options.max_steps || is_too_long(step, steps, context.target)) break;
    TimeBlock block = run_candidate_passes({phase_name(steps), step, steps}, context, log);
    if (!block.fits) break;
    const bool is_past_the_best =
        !blocks.empty() && block.seconds_per_step() > 1.15 * blocks.back().seconds_per_step();
    blocks.push_back(std::move(block));
    if (is_past_the_best) break;
  }
  return blocks;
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

std::optional<std::string> find_obstacle(const Assignments& step) {
  const ir::Graph& graph = step.values.graph;
  for (NodeId id : needed_by(graph, step.values.roots)) {
    const ir::Node& node = graph[id];
    const bool is_far = node.op == ir::Op::lookup ? graph[node.operands[0]].varies()
                                                  : node.gathers() && !is_stencil(graph, node);
    if (!node.varies() || (node.op != ir::Op::reduce && node.op != ir::Op::call && !is_far))
      continue;
    std::string what =
        is_far ? "a slice, flip, resampling, long shift or wide filter" : "a reduction";
    if (node.op == ir::Op::call) what = graph.call_of(id).name;
    const std::string& place = graph.debug_info(id).place;
    return fmt::format("{}{} is in the feedback loop", what, place.empty() ? "" : " at " + place);
  }
  return std::nullopt;
}

}  // namespace pinion::optimizer
