#include "optimizer/schedule/schedule.hpp"

#include <algorithm>
#include <deque>
#include <limits>

#include "optimizer/kernel/stencil.hpp"

#include "optimizer/tiling/tile_choice.hpp"

namespace pinion::optimizer {
namespace {

using ir::Computation;
using ir::NodeId;

/// Gives each kernel its best tile, and adds up their seconds. Returns false if one has no tile
/// that fits.
bool choose_tiles(KernelSequence& sequence, const Target& target) {
  // A long circuit is mostly a loop, so its kernels repeat. The latest few are looked up.
  constexpr std::size_t max_remembered = 32;
  std::deque<std::pair<const Kernel*, double>> rated;
  sequence.seconds = 0;
  for (FusedKernel& fused : sequence.kernels) {
    if (fused.is_call) continue;
    Kernel& kernel = fused.kernel;
    const auto twin = std::ranges::find_if(
        rated, [&](const auto& one) { return compute_the_same(*one.first, kernel); });
    if (twin != rated.end()) {
      kernel.tile = twin->first->tile;
      sequence.seconds += twin->second;
      continue;
    }
    const std::vector<RatedTile> tiles = rate_tiles(kernel, target);
    if (tiles.empty()) return false;
    kernel.tile = tiles[0].tile;
    sequence.seconds += tiles[0].seconds;
    rated.emplace_front(&kernel, tiles[0].seconds);
    if (rated.size() > max_remembered) rated.pop_back();
  }
  return true;
}

bool has_chained_stencils(const Computation& computation) {
  const ir::Graph& graph = computation.graph;
  return std::ranges::any_of(needed_by(graph, computation.roots), [&](NodeId id) {
    return is_stencil(graph, graph[id]) && !graph[graph[id].operands[0]].is_given();
  });
}

/// Tries longer and longer chains of stencils on chip, and leaves the fastest kernels in `best`.
void fuse_stencils(KernelSequence& best, const Computation& computation, const Target& target) {
  for (const std::int64_t reach : {2, 4, 8, 16}) {
    KernelSequence deeper{fuse(computation, target, {.max_reach = reach})};
    if (!choose_tiles(deeper, target)) break;
    const bool is_whole = deeper.kernels.size() == 1;
    if (deeper.seconds < best.seconds) best = std::move(deeper);
    if (is_whole) break;
  }
}

}  // namespace

KernelSequence schedule(const Computation& computation, const Target& target, FusionLevel level) {
  KernelSequence best{fuse(computation, target, {.enabled = level != FusionLevel::none})};
  choose_tiles(best, target);
  if (level == FusionLevel::on_chip && has_chained_stencils(computation))
    fuse_stencils(best, computation, target);
  return best;
}

std::optional<KernelSequence> schedule_in_one_pass(const Computation& computation,
                                                   const Target& target) {
  KernelSequence whole{fuse(computation, target, {.max_reach = std::numeric_limits<int>::max()})};
  const auto reads_only_inputs = [&](const FusedKernel& fused) {
    return std::ranges::all_of(fused.reads, [&](NodeId id) {
      return computation.graph[id].is_given() || computation.graph[id].is_uniform();
    });
  };
  if (!std::ranges::all_of(whole.kernels, reads_only_inputs) || !choose_tiles(whole, target))
    return std::nullopt;
  return whole;
}

}  // namespace pinion::optimizer
