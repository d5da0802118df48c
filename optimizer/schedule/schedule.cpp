#include "optimizer/schedule/schedule.hpp"

#include <algorithm>
#include <cmath>

#include "optimizer/tiling/tile_choice.hpp"

namespace pinion::optimizer {
namespace {

using ir::Computation;
using ir::NodeId;
using Reaches = std::vector<std::int64_t>;

/// Gives each kernel its best tile. One that has none takes infinitely long.
KernelSequence with_best_tiles(KernelSequence sequence, BestTiles& best_tiles) {
  sequence.seconds = 0;
  for (FusedKernel& fused : sequence.kernels) {
    if (fused.is_call) continue;
    const std::optional<RatedTile> best = best_tiles.find(fused.kernel);
    if (best) fused.kernel.tile = best->tile;
    fused.seconds = best ? best->seconds : INFINITY;
    sequence.seconds += fused.seconds;
  }
  return sequence;
}

/// Makes the kernels of one computation, for any cuts of its chains.
class KernelMaker {
 public:
  KernelMaker(const Computation& computation, const Target& target, bool in_one_pass)
      : computation_(computation),
        target_(target),
        levels_(assign_sync_levels(computation, target.keeps_branches_apart, in_one_pass)) {}

  const Reaches& whole_reaches() const { return levels_.chain_reaches; }

  KernelSequence untiled(const Reaches& reaches, bool merges = true) const {
    return {fuse(computation_, target_, cut_chains(computation_.graph, levels_, reaches), merges)};
  }

  KernelSequence tiled(KernelSequence sequence) {
    return with_best_tiles(std::move(sequence), best_tiles_);
  }

 private:
  const Computation& computation_;
  const Target& target_;
  SyncLevels levels_;
  BestTiles best_tiles_{target_};
};

/// Returns the reach that cuts a chain into as few parts as `limit` does, but evenly.
std::int64_t even_reach(std::int64_t whole, std::int64_t limit) {
  // The stencil that follows a cut reads from memory, and so counts in no part.
  return std::min(whole, ceil_div(whole + 1, ceil_div(whole + 1, limit + 1)) - 1);
}

/// Tries longer and longer parts in all chains at once, and returns the fastest for each chain.
Reaches choose_reaches(KernelMaker& maker) {
  const Reaches& whole = maker.whole_reaches();
  Reaches best(whole.size());
  std::vector<double> best_seconds(whole.size(), INFINITY);
  Reaches tried;
  int without_gain = 0;
  for (const std::int64_t limit : {0, 1, 2, 4, 6, 8, 12, 16, 20, 28}) {
    Reaches reaches;
    for (const std::int64_t reach : whole) reaches.push_back(even_reach(reach, limit));
    if (reaches == tried) continue;
    tried = reaches;
    std::vector<double> seconds(whole.size());
    for (const FusedKernel& fused : maker.tiled(maker.untiled(reaches)).kernels)
      seconds[fused.chain] += fused.seconds;
    ++without_gain;
    for (std::size_t chain = 0; chain < whole.size(); ++chain) {
      if (seconds[chain] >= best_seconds[chain]) continue;
      best[chain] = reaches[chain];
      best_seconds[chain] = seconds[chain];
      without_gain = 0;
    }
    // Wide stencils allow the same cuts under several limits, so one or two may bring no gain.
    if (without_gain == 3) break;
  }
  return best;
}

}  // namespace

KernelSequence schedule(const Computation& computation, const Target& target, FusionLevel level) {
  if (target.schedule_kind == ScheduleKind::host) return {cut_at_host_calls(computation)};
  KernelMaker maker(computation, target, false);
  const Reaches none(maker.whole_reaches().size());
  const bool has_choice = level == FusionLevel::on_chip && maker.whole_reaches() != none;
  return maker.tiled(
      maker.untiled(has_choice ? choose_reaches(maker) : none, level != FusionLevel::none));
}

KernelSequence retiled(KernelSequence sequence, const Target& target) {
  BestTiles best_tiles{target};
  return with_best_tiles(std::move(sequence), best_tiles);
}

std::optional<KernelSequence> schedule_in_one_pass(const Computation& computation,
                                                   const Target& target) {
  KernelMaker maker(computation, target, true);
  KernelSequence whole = maker.untiled(maker.whole_reaches());
  const std::int64_t cells = largest_domain(computation.graph, computation.roots);
  const auto is_allowed = [&](NodeId id) {
    const ir::Node& node = computation.graph[id];
    return node.is_given() || node.is_sink() || is_small(node.shape, cells);
  };
  for (const FusedKernel& fused : whole.kernels) {
    if (!std::ranges::all_of(fused.reads, is_allowed)) return std::nullopt;
  }
  whole = maker.tiled(std::move(whole));
  return std::isfinite(whole.seconds) ? std::optional(std::move(whole)) : std::nullopt;
}

}  // namespace pinion::optimizer
