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

std::int64_t radius_of(const ir::Node& node) {
  std::int64_t radius = 0;
  if (!node.gathers()) return radius;
  for (const ir::Index& index : node.indices()) radius = std::max(radius, std::abs(index.offset));
  return radius;
}

class LevelPlanner {
 public:
  LevelPlanner(const ir::Computation& computation, bool keeps_branches_apart)
      : graph_(computation.graph),
        roots_(computation.roots),
        keeps_branches_apart_(keeps_branches_apart) {}

  SyncLevels plan(bool in_one_pass) {
    // Reductions go first: a kernel that has windows cannot take them.
    NodeIds wanted = needed_by(graph_, roots_);
    std::erase_if(wanted, [&](NodeId id) { return graph_[id].op != Op::reduce; });
    wanted.insert(wanted.end(), roots_.begin(), roots_.end());
    NodeIds order = needed_by(graph_, wanted);

    for (NodeId id : order) mark_fold_operands(id);
    for (NodeId id : order) find_earliest(id, 0);
    if (in_one_pass) delay_large_domains(order);
    place_roots(order);
    for (NodeId id : order | std::views::reverse) find_latest(id);
    subdivide_levels(order);

    SyncLevels levels{.level = std::move(latest_),
                      .chain = std::vector<std::size_t>(graph_.size()),
                      .stored = std::move(stored_),
                      .is_member = std::move(is_outside_folds_),
                      .order = std::move(order),
                      .chain_reaches = {}};
    find_chains(levels);
    return levels;
  }

 private:
  /// Whether a node cannot take the operand from the kernel that computes it.
  bool needs_memory(NodeId id, NodeId operand) const {
    const ir::Node& user = graph_[id];
    const ir::Node& source = graph_[operand];
    if (source.is_sink() || source.op == Op::call || source.op == Op::store ||
        user.reads_whole(operand))
      return true;
    // The body of a fold has no windows, and no rows of its own to find noise or points along.
    const bool needs_rows = source.op == Op::random || source.op == Op::add_points;
    if ((user.gathers() && inside_fold_[id]) ||
        (needs_rows && !source.is_uniform() && inside_fold_[operand]))
      return true;
    // A loop is never repeated by each work-item, or inside another loop.
    if (source.op == Op::fold && (source.is_uniform() || inside_fold_[operand])) return true;
    return user.gathers() && !is_stencil(graph_, user);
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

  void find_earliest(NodeId id, int lowest) {
    const ir::Node& node = graph_[id];
    std::pair level_and_windows{lowest, false};
    for (NodeId operand : node.operands) {
      if (graph_[operand].is_given()) continue;
      std::pair after{earliest_[operand], has_windows_[operand] || node.gathers()};
      if (needs_memory(id, operand)) {
        stored_[operand] = true;
        after = {earliest_[operand] + 1, false};
      }
      level_and_windows = std::max(level_and_windows, after);
    }
    earliest_[id] = level_and_windows.first;
    has_windows_[id] = level_and_windows.second;
    if (node.op == Op::reduce && has_windows_[id]) ++earliest_[id];
    if (node.is_sink() || node.op == Op::call) stored_[id] = true;
  }

  std::map<Shape, int> last_levels(const NodeIds& order) const {
    std::map<Shape, int> last_level;
    for (NodeId id : order) {
      int& last = last_level[domain_of(graph_, id)];
      last = std::max(last, earliest_[id]);
    }
    return last_level;
  }

  void delay_large_domains(const NodeIds& order) {
    const std::map<Shape, int> last_level = last_levels(order);
    const std::int64_t cells = largest_domain(graph_, roots_);
    for (NodeId id : order) {
      const Shape& domain = domain_of(graph_, id);
      find_earliest(id, is_small(domain, cells) ? 0 : last_level.at(domain));
    }
  }

  /// A root waits for the last pass over its domain, so that it starts no pass of its own.
  void place_roots(const NodeIds& order) {
    const std::map<Shape, int> last_level = last_levels(order);
    for (NodeId root : roots_) {
      latest_[root] = last_level.at(domain_of(graph_, root));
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
      // Delaying a stencil's source into this level would put windows in a reduction.
      if (node.gathers() && earliest_[operand] < latest_[id] && feeds_reduction_[id])
        stored_[operand] = true;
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

  void find_chains(SyncLevels& levels) const {
    std::map<std::pair<int, Shape>, std::size_t> numbers;
    std::vector<std::int64_t> reach(graph_.size());
    for (NodeId id : levels.order) {
      const ir::Node& node = graph_[id];
      const std::size_t chain = levels.chain[id] =
          numbers.try_emplace({levels.level[id], domain_of(graph_, id)}, numbers.size())
              .first->second;
      levels.is_member[id] = levels.is_member[id] && node.is_storable() && !node.is_given();
      for (NodeId operand : node.operands) {
        if (levels.chain[operand] == chain && !graph_[operand].is_given())
          reach[id] = std::max(reach[id], reach[operand] + radius_of(node));
      }
      levels.chain_reaches.resize(numbers.size());
      levels.chain_reaches[chain] = std::max(levels.chain_reaches[chain], reach[id]);
    }
    for (NodeId root : roots_) levels.stored[root] = true;
  }

  const ir::Graph& graph_;
  const NodeIds& roots_;
  bool keeps_branches_apart_;
  std::vector<int> earliest_ = std::vector<int>(graph_.size());
  std::vector<int> latest_ = std::vector<int>(graph_.size(), std::numeric_limits<int>::max());
  /// Whether a node follows a stencil on a value of its own level.
  std::vector<bool> has_windows_ = std::vector<bool>(graph_.size());
  std::vector<bool> stored_ = std::vector<bool>(graph_.size());
  std::vector<bool> inside_fold_ = std::vector<bool>(graph_.size());
  std::vector<bool> is_outside_folds_ = std::vector<bool>(graph_.size());
  std::vector<bool> feeds_reduction_ = std::vector<bool>(graph_.size());
};

/// Numbers the parts into which each chain is cut.
class ChainCutter {
 public:
  ChainCutter(const ir::Graph& graph, SyncLevels& levels,
              const std::vector<std::int64_t>& max_reaches)
      : graph_(graph), levels_(levels), max_reaches_(max_reaches) {}

  std::vector<int> number_parts() {
    for (NodeId id : levels_.order) find_earliest(id);
    for (NodeId id : levels_.order | std::views::reverse) find_latest(id);
    return std::move(latest_);
  }

 private:
  bool is_linked(NodeId id, NodeId operand) const {
    return levels_.chain[operand] == levels_.chain[id] && !graph_[operand].is_given();
  }

  void find_earliest(NodeId id) {
    const ir::Node& node = graph_[id];
    const std::size_t chain = levels_.chain[id];
    std::pair<int, std::int64_t> part_and_reach{0, 0};
    for (NodeId operand : node.operands) {
      if (!is_linked(id, operand)) continue;
      std::pair after{earliest_[operand], reach_[operand] + radius_of(node)};
      if (after.second > max_reaches_[chain]) {
        is_cut_after_[operand] = true;
        after = {earliest_[operand] + 1, 0};
      }
      part_and_reach = std::max(part_and_reach, after);
    }
    std::tie(earliest_[id], reach_[id]) = part_and_reach;
    last_part_[chain] = std::max(last_part_[chain], earliest_[id]);
  }

  void find_latest(NodeId id) {
    const ir::Node& node = graph_[id];
    if (is_cut_after_[id]) levels_.stored[id] = true;
    const bool goes_first = is_cut_after_[id] || node.is_sink();
    latest_[id] = goes_first ? earliest_[id] : std::min(latest_[id], last_part_[levels_.chain[id]]);
    for (NodeId operand : node.operands) {
      if (!is_linked(id, operand)) continue;
      latest_[operand] = std::min(latest_[operand], latest_[id]);
      // Delaying a stencil's source into this part would deepen its halo.
      if (node.gathers() && earliest_[operand] < latest_[id] && reach_[operand] > 0)
        is_cut_after_[operand] = true;
    }
  }

  const ir::Graph& graph_;
  SyncLevels& levels_;
  const std::vector<std::int64_t>& max_reaches_;
  std::vector<int> earliest_ = std::vector<int>(graph_.size());
  std::vector<int> latest_ = std::vector<int>(graph_.size(), std::numeric_limits<int>::max());
  /// How far the stencils of a node's own part reach to compute it.
  std::vector<std::int64_t> reach_ = std::vector<std::int64_t>(graph_.size());
  std::vector<bool> is_cut_after_ = std::vector<bool>(graph_.size());
  std::vector<int> last_part_ = std::vector<int>(max_reaches_.size());
};

}  // namespace

SyncLevels assign_sync_levels(const ir::Computation& computation, bool keeps_branches_apart,
                              bool in_one_pass) {
  return LevelPlanner(computation, keeps_branches_apart).plan(in_one_pass);
}

SyncLevels cut_chains(const ir::Graph& graph, SyncLevels levels,
                      const std::vector<std::int64_t>& max_reaches) {
  const std::vector<int> part = ChainCutter(graph, levels, max_reaches).number_parts();
  std::erase_if(levels.order, [&](NodeId id) { return !levels.is_member[id]; });
  // The empty domain sorts first, so 0-D values are ready for the grids of their level.
  const auto key = [&](NodeId id) {
    return std::tie(levels.level[id], domain_of(graph, id), part[id]);
  };
  std::ranges::stable_sort(levels.order, {}, key);
  std::vector<int> finer(graph.size());
  for (std::size_t k = 1; k < levels.order.size(); ++k) {
    const NodeId id = levels.order[k];
    const NodeId before = levels.order[k - 1];
    finer[id] = finer[before] + (key(id) == key(before) ? 0 : 1);
  }
  levels.level = std::move(finer);
  return levels;
}

}  // namespace pinion::optimizer
