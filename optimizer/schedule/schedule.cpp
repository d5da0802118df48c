#include "optimizer/schedule/schedule.hpp"

#include <algorithm>
#include <deque>
#include <limits>
#include <unordered_set>

#include "optimizer/kernel/stencil.hpp"
#include "optimizer/passes/passes.hpp"
#include "optimizer/tiling/tiles.hpp"

namespace pinion::optimizer {
namespace {

using ir::NodeId;
using ir::Op;

/// Each root gets a register of its own, so one that is shared, or given, needs a copy.
void separate_roots(Computation& computation) {
  auto& [graph, roots] = computation;
  std::unordered_set<NodeId> seen;
  for (std::size_t k = 0; k < roots.size(); ++k) {
    const NodeId root = roots[k];
    if (seen.insert(root).second && graph[root].op != Op::input && graph[root].op != Op::constant)
      continue;
    graph.current_debug_info() = graph.debug_info(root);
    roots[k] = graph.add({.op = Op::copy, .shape = graph[root].shape, .operands = {root}, .id = k});
  }
}

Computation isolate_reductions(const Computation& computation) {
  return rewrite(computation,
                 [&](ir::Graph& into, NodeId id, const ir::NodeIds& in) -> std::optional<NodeId> {
                   if (computation.graph[id].op != Op::reduce || into[in[0]].is_given())
                     return std::nullopt;
                   return into.copy(computation.graph, id, {into.scalar(Op::store, in)});
                 });
}

Computation prepared(Computation computation, const Target& target, FusionLevel depth,
                     PassLog& log) {
  if (target.schedule_kind != ScheduleKind::host) {
    if (depth == FusionLevel::pointwise) computation = isolate_reductions(computation);
    if (depth != FusionLevel::none)
      log.after("inline_loads", computation = inline_loads(computation));
    log.after("split_reductions", computation = split_reductions(computation, target));
  }
  separate_roots(computation);
  return computation;
}

/// Gives each kernel its best tile, and adds up their seconds. False if one has none.
bool choose_tiles(Scheduled& scheduled, const Target& target) {
  // A long circuit is mostly a loop, so its kernels repeat. The latest few are looked up.
  constexpr std::size_t max_remembered = 32;
  std::deque<std::pair<const Kernel*, double>> rated;
  scheduled.seconds = 0;
  for (FusedKernel& fused : scheduled.kernels) {
    if (fused.is_call) continue;
    Kernel& kernel = fused.kernel;
    const auto twin = std::ranges::find_if(
        rated, [&](const auto& one) { return compute_the_same(*one.first, kernel); });
    if (twin != rated.end()) {
      kernel.tile = twin->first->tile;
      scheduled.seconds += twin->second;
      continue;
    }
    const std::vector<RatedTile> tiles = rate_tiles(kernel, target);
    if (tiles.empty()) return false;
    kernel.tile = tiles[0].tile;
    scheduled.seconds += tiles[0].seconds;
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

/// Tries chains of stencils on chip, longer and longer, and keeps the fastest.
void fuse_stencils(Scheduled& best, const Target& target) {
  for (const std::int64_t reach : {2, 4, 8, 16}) {
    Scheduled deeper{.computation = {},
                     .kernels = fuse(best.computation, target, {.max_reach = reach})};
    if (!choose_tiles(deeper, target)) break;
    const bool is_whole = deeper.kernels.size() == 1;
    if (deeper.seconds < best.seconds) {
      best.kernels = std::move(deeper.kernels);
      best.seconds = deeper.seconds;
    }
    if (is_whole) break;
  }
}

}  // namespace

Scheduled schedule(const Computation& computation, const Target& target, FusionLevel depth,
                   PassLog& log) {
  Scheduled best{.computation = prepared(computation, target, depth, log), .kernels = {}};
  best.kernels = fuse(best.computation, target, {.enabled = depth != FusionLevel::none});
  choose_tiles(best, target);
  if (depth == FusionLevel::on_chip && target.schedule_kind != ScheduleKind::host &&
      has_chained_stencils(best.computation))
    fuse_stencils(best, target);
  log.after("fuse", best.kernels);
  return best;
}

std::optional<Scheduled> schedule_in_one_pass(const Computation& computation, const Target& target,
                                              PassLog& log) {
  Scheduled whole{.computation = prepared(computation, target, FusionLevel::on_chip, log),
                  .kernels = {}};
  whole.kernels = fuse(whole.computation, target, {.max_reach = std::numeric_limits<int>::max()});
  const auto reads_only_inputs = [&](const FusedKernel& fused) {
    return std::ranges::all_of(fused.reads, [&](NodeId id) {
      return whole.computation.graph[id].is_given() || whole.computation.graph[id].is_uniform();
    });
  };
  if (!std::ranges::all_of(whole.kernels, reads_only_inputs) || !choose_tiles(whole, target))
    return std::nullopt;
  log.after("fuse", whole.kernels);
  return whole;
}

}  // namespace pinion::optimizer
