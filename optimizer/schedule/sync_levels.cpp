#include "optimizer/schedule/sync_levels.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <ranges>
#include <tuple>

#include "optimizer/kernel/kernel.hpp"
#include "optimizer/kernel/stencil.hpp"
#include "optimizer/schedule/branches.hpp"

namespace pinion::optimizer {
namespace {

using ir::NodeId;
using ir::NodeIds;
using ir::Op;

class LevelPlanner {
 public:
  LevelPlanner(const ir::Computation& computation, std::int64_t max_reach,
               bool keeps_branches_apart)
      : graph_(computation.graph),
        roots_(computation.roots),
        max_reach_(max_reach),
        keeps_branches_apart_(keeps_branches_apart) {}

  SyncLevels plan() {
    // Reductions go first: a kernel that has windows cannot take them.
    NodeIds sinks = needed_by(graph_, roots_);
    std::erase_if(sinks, [&](NodeId id) { return graph_[id].op != Op::reduce; });
    sinks.insert(sinks.end(), roots_.begin(), roots_.end());
    NodeIds order = needed_by(graph_, sinks);

    for (NodeId id : order) mark_fold_operands(id);
    for (NodeId id : order) find_earliest(id);
    place_roots(order);
    for (NodeId id : order | std::views::reverse) find_latest(id);
    subdivide_levels(order);

    std::erase_if(order, [&](NodeId id) {
      return graph_[id].is_given() || !graph_[id].is_storable() || !is_outside_folds_[id];
    });
    for (NodeId root : roots_) stored_[root] = true;
    // The empty domain sorts first, so 0-D values are ready for the grids of their level.
    std::ranges::stable_sort(
        order, {}, [&](NodeId id) { return std::tie(latest_[id], domain_of(graph_, id)); });
    return {std::move(latest_), std::move(stored_), std::move(order)};
  }

 private:
  /// Whether a node cannot take the operand from the kernel that computes it.
  bool needs_memory(NodeId id, NodeId operand) const {
    const ir::Node& user = graph_[id];
    const ir::Node& source = graph_[operand];
    if (source.op == Op::reduce || source.op == Op::call || source.op == Op::store ||
        user.reads_whole(operand))
      return true;
    // The body of a fold has no windows, and no rows of its own to draw random values along.
    if ((user.gathers() && inside_fold_[id]) ||
        (source.op == Op::random && !source.is_uniform() && inside_fold_[operand]))
      return true;
    // A loop is never repeated by each work-item, or inside another loop.
    if (source.op == Op::fold && (source.is_uniform() || inside_fold_[operand])) return true;
    return user.gathers() &&
           (!is_stencil(graph_, user) || reach_[operand] + radius_of(user) > max_reach_);
  }

  static std::int64_t radius_of(const ir::Node& node) {
    std::int64_t radius = 0;
    if (!node.gathers()) return radius;
    for (const ir::Index& index : node.indices()) radius = std::max(radius, std::abs(index.offset));
    return radius;
  }

  void mark_fold_operands(NodeId id) {
    if (graph_[id].op != Op::fold) return;
    inside_fold_[graph_[id].operands[0]] = true;
    for (NodeId part : fold_body(graph_, graph_[id])) {
      for (NodeId operand : graph_[part].operands) {
        if (!graph_[part].gathers() && !graph_[part].reads_whole(operand))
          inside_fold_[operand] = true;
      }
    }
  }

  void find_earliest(NodeId id) {
    const ir::Node& node = graph_[id];
    std::pair<int, std::int64_t> level_and_reach{0, 0};
    for (NodeId operand : node.operands) {
      if (graph_[operand].is_given()) continue;
      std::pair after{earliest_[operand], reach_[operand] + radius_of(node)};
      if (needs_memory(id, operand)) {
        stored_[operand] = true;
        after = {earliest_[operand] + 1, 0};
      }
      level_and_reach = std::max(level_and_reach, after);
    }
    std::tie(earliest_[id], reach_[id]) = level_and_reach;
    if (node.op == Op::reduce && reach_[id] > 0) ++earliest_[id];
    if (node.op == Op::reduce || node.op == Op::call) stored_[id] = true;
  }

  /// A root waits for the last pass over its domain, so that it starts no pass of its own.
  void place_roots(const NodeIds& order) {
    std::map<Shape, int> last_level;
    for (NodeId id : order) {
      int& last = last_level[domain_of(graph_, id)];
      last = std::max(last, earliest_[id]);
    }
    for (NodeId root : roots_) {
      latest_[root] = last_level[domain_of(graph_, root)];
      is_outside_folds_[root] = true;
    }
  }

  void find_latest(NodeId id) {
    const ir::Node& node = graph_[id];
    if (stored_[id]) latest_[id] = earliest_[id];
    if (stored_[id] || node.is_uniform()) is_outside_folds_[id] = true;
    if (node.op == Op::reduce) feeds_reduction_[id] = true;
    for (NodeId operand : node.operands) {
      latest_[operand] = std::min(latest_[operand], latest_[id]);
      if (is_outside_folds_[id] && node.op != Op::fold) is_outside_folds_[operand] = true;
      if (graph_[operand].is_given() || stored_[operand]) continue;
      if (feeds_reduction_[id]) feeds_reduction_[operand] = true;
      // Delaying a source into this level would deepen its halo, or put windows in a reduction.
      const bool is_earlier = node.gathers() && earliest_[operand] < latest_[id];
      if (is_earlier && (reach_[operand] > 0 || feeds_reduction_[id])) stored_[operand] = true;
    }
  }

  /// The calls of a level go first, and then each branch between CPU kernels by itself.
  void subdivide_levels(const NodeIds& order) {
    const std::vector<int> branch = number_branches(graph_, order);
    const std::vector<int> component =
        keeps_branches_apart_ ? number_components(graph_, order) : std::vector<int>(graph_.size());
    std::map<std::tuple<int, int, int>, NodeIds> parts;
    for (NodeId id : order)
      parts[{latest_[id], graph_[id].op == Op::call ? -1 : branch[id], component[id]}].push_back(
          id);
    for (int level = 0; const auto& [key, members] : parts) {
      for (NodeId id : members) latest_[id] = level;
      ++level;
    }
  }

  const ir::Graph& graph_;
  const NodeIds& roots_;
  std::int64_t max_reach_;
  bool keeps_branches_apart_;
  std::vector<int> earliest_ = std::vector<int>(graph_.size());
  std::vector<int> latest_ = std::vector<int>(graph_.size(), std::numeric_limits<int>::max());
  /// How far the stencils of a node's own level reach to compute it.
  std::vector<std::int64_t> reach_ = std::vector<std::int64_t>(graph_.size());
  std::vector<bool> stored_ = std::vector<bool>(graph_.size());
  std::vector<bool> inside_fold_ = std::vector<bool>(graph_.size());
  std::vector<bool> is_outside_folds_ = std::vector<bool>(graph_.size());
  std::vector<bool> feeds_reduction_ = std::vector<bool>(graph_.size());
};

}  // namespace

SyncLevels assign_sync_levels(const ir::Computation& computation, std::int64_t max_reach,
                              bool keeps_branches_apart) {
  return LevelPlanner(computation, max_reach, keeps_branches_apart).plan();
}

}  // namespace pinion::optimizer
