#include "optimizer/schedule/time_blocking.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "optimizer/kernel/stencil.hpp"
#include "optimizer/tiling/tiles.hpp"

namespace pinion::optimizer {
namespace {

using ir::NodeId;

/// Drops the roots that need no computing, because they are what some state holds now.
TimeBlock without_delays(Computation& next, const RegisterIds& states, std::int64_t steps) {
  TimeBlock advance{.steps = steps};
  std::set<std::uint64_t> unclaimed(states.begin(), states.end());
  ir::NodeIds roots;
  for (std::size_t k = 0; k < states.size(); ++k) {
    const ir::Node& value = next.graph[next.roots[k]];
    if (value.op == ir::Op::input && unclaimed.erase(value.id) > 0) {
      advance.passed_on.push_back({states[k], static_cast<RegisterId>(value.id)});
    } else {
      advance.computed.push_back(states[k]);
      roots.push_back(next.roots[k]);
    }
  }
  next.roots = std::move(roots);
  return advance;
}

/// Nothing if so many steps do not fit on chip.
std::optional<TimeBlock> schedule_block(const Step& step, std::int64_t steps, const Target& target,
                                        PassLog& log) {
  Computation next = unroll(step, steps);
  log.begin(phase_name(steps));
  log.after("unroll", next);
  TimeBlock advance = without_delays(next, step.states, steps);
  auto scheduled = schedule_in_one_pass(next, target, log);
  if (!scheduled) return std::nullopt;
  advance.scheduled = std::move(*scheduled);
  return advance;
}

/// The place of the kernel that moves the most memory.
std::size_t main_kernel(const TimeBlock& advance, const Target& target) {
  const auto& kernels = advance.scheduled.kernels;
  const auto bytes_moved = [&](const FusedKernel& fused) {
    const Traffic traffic = traffic_of(fused.kernel, target);
    return traffic.read + traffic.written;
  };
  return std::ranges::max_element(kernels, {}, bytes_moved) - kernels.begin();
}

}  // namespace

std::string phase_name(std::int64_t steps) {
  return steps == 1 ? "step" : fmt::format("steps{}", steps);
}

TimeBlock schedule_step(const Step& step, const Target& target, FusionLevel depth, PassLog& log) {
  Computation next = step.next;
  TimeBlock advance = without_delays(next, step.states, 1);
  advance.scheduled = schedule(next, target, depth, log);
  return advance;
}

bool is_too_long(const Step& step, std::int64_t steps, const Target& target) {
  return steps * step.next.graph.size() > (target.schedule_kind == ScheduleKind::gpu ? 2000 : 1000);
}

std::vector<TimeBlock> schedule_blocks(const Step& step, std::int64_t max_steps,
                                       const Target& target, PassLog& log) {
  std::vector<TimeBlock> blocks;
  for (const std::int64_t steps : {2, 3, 4, 5, 6, 8, 10, 12, 16, 24}) {
    if (steps > max_steps || is_too_long(step, steps, target)) break;
    std::optional<TimeBlock> block = schedule_block(step, steps, target, log);
    if (!block) break;
    const bool is_past_the_best =
        !blocks.empty() && block->seconds_per_step() > 1.15 * blocks.back().seconds_per_step();
    blocks.push_back(std::move(*block));
    if (is_past_the_best) break;
  }
  return blocks;
}

std::vector<TimeBlock> promising_variants(const std::vector<TimeBlock>& step_phases,
                                          const Target& target, std::size_t most) {
  struct Variant {
    const TimeBlock* advance;
    RatedTile rated;
    double rank;
  };
  std::vector<Variant> variants;
  for (const TimeBlock& advance : step_phases) {
    // Among many kernels, one kernel's tile matters too little.
    constexpr std::size_t max_kernels = 8;
    const std::size_t kernels = advance.scheduled.kernels.size();
    if (most == 0 || kernels == 0 || kernels > max_kernels) continue;
    const FusedKernel& main = advance.scheduled.kernels[main_kernel(advance, target)];
    if (main.is_call) continue;
    const std::vector<RatedTile> tiles = rate_tiles(main.kernel, target);
    // Each variant makes those that resemble it less interesting.
    std::map<std::pair<Shape, Shape>, int> alike;
    double seen = 0;
    for (const auto& [tile, seconds] : tiles) {
      const double total = advance.scheduled.seconds - tiles[0].seconds + seconds;
      const int repeats = tile.items.empty() ? 0 : alike[{tile.cells, tile.items}]++;
      const double staleness = 1 + 0.1 * repeats + 0.04 * std::sqrt(seen++);
      variants.push_back(
          {&advance, {tile, total}, total / static_cast<double>(advance.steps) * staleness});
    }
  }
  std::ranges::stable_sort(variants, {}, &Variant::rank);
  std::vector<TimeBlock> chosen;
  for (std::size_t k = 0; k < std::min(most, variants.size()); ++k) {
    TimeBlock& advance = chosen.emplace_back(*variants[k].advance);
    advance.scheduled.kernels[main_kernel(advance, target)].kernel.tile = variants[k].rated.tile;
    advance.scheduled.seconds = variants[k].rated.seconds;
  }
  return chosen;
}

std::optional<std::string> find_obstacle(const Step& step) {
  const ir::Graph& graph = step.next.graph;
  for (NodeId id : needed_by(graph, step.next.roots)) {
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
