#include "optimizer/schedule/fuse.hpp"

#include <algorithm>
#include <unordered_set>

#include "optimizer/kernel/stencil.hpp"

namespace pinion::optimizer {
namespace {

using ir::NodeId;
using ir::NodeIds;
using ir::Op;
using NodeSet = std::unordered_set<NodeId>;

/// The nodes of one kernel.
struct Group {
  int level = 0;
  Shape domain{};
  NodeIds members{};
  /// The nodes that it reads from memory.
  NodeSet inputs{};
  /// How many members may yet have to be stored.
  std::int64_t live = 0;
  /// The block of its reductions, which fixes its tile.
  std::optional<Shape> block{};
  bool has_windows = false;
};

FusedKernel extract(const ir::Graph& graph, const Shape& domain, const NodeIds& outputs,
                    const std::function<bool(NodeId)>& is_input) {
  FusedKernel fused{.kernel = {.domain = domain}, .reads = {}, .writes = outputs};
  const auto as_argument = [&](ir::Graph& into, NodeId id,
                               const NodeIds&) -> std::optional<NodeId> {
    if (!is_input(id)) return std::nullopt;
    fused.kernel.inputs.push_back(into.input(fused.reads.size(), graph[id]));
    fused.reads.push_back(id);
    return fused.kernel.inputs.back();
  };
  fused.kernel.outputs = rewrite_into(fused.kernel.graph, graph, outputs, as_argument, is_input);
  return fused;
}

/// Adds an output to its call, which is the last of `kernels` if it is new.
void add_to_call(std::vector<FusedKernel>& kernels, const ir::Graph& graph, NodeId output) {
  const ir::Node& node = graph[output];
  for (FusedKernel& known : kernels) {
    if (known.is_call && &graph.call_of(known.writes[0]) == &graph.call_of(output) &&
        known.reads == node.operands)
      return known.writes.push_back(output);
  }
  kernels.push_back({.kernel = {}, .reads = node.operands, .writes = {output}, .is_call = true});
}

/// Packs the nodes of each sync level and domain into as few kernels as the device's limits allow.
class Packer {
 public:
  Packer(const ir::Graph& graph, const Target& target, SyncLevels levels, bool merges)
      : graph_(graph), target_(target), fuses_(merges), levels_(std::move(levels)) {}

  std::vector<FusedKernel> pack() {
    for (NodeId id : levels_.order) {
      for (NodeId operand : operands_of(id)) ++users_left_[operand];
    }
    for (NodeId id : levels_.order) {
      if (graph_[id].op == Op::constant && !levels_.stored[id]) continue;
      if (groups_.empty() || !fits(id)) {
        groups_.push_back({.level = levels_.level[id], .domain = domain_of(graph_, id)});
      }
      add(id);
    }

    std::vector<FusedKernel> kernels;
    for (const Group& group : groups_) {
      if (graph_[group.members[0]].op == Op::call) {
        for (NodeId output : group.members) add_to_call(kernels, graph_, output);
        continue;
      }
      NodeIds outputs = group.members;
      std::erase_if(outputs, [&](NodeId id) { return !levels_.stored[id]; });
      if (outputs.empty()) continue;
      kernels.push_back(extract(graph_, group.domain, outputs,
                                [&](NodeId id) { return group.inputs.contains(id); }));
      kernels.back().chain = levels_.chain[group.members[0]];
    }
    return kernels;
  }

 private:
  /// Returns the values that a member takes from other members or from memory. The body of a fold,
  /// and any node that is not storable, belongs to its user, so the search passes through it.
  NodeIds operands_of(NodeId id) const {
    const ir::Node& node = graph_[id];
    const auto is_outside = [&](NodeId part) {
      return graph_[part].is_storable() && (node.op != Op::fold || graph_[part].is_uniform() ||
                                            graph_[part].is_given() || levels_.stored[part]);
    };
    if (std::ranges::all_of(node.operands, is_outside)) return node.operands;
    NodeIds outside = needed_by(graph_, node.operands, is_outside);
    std::erase_if(outside, std::not_fn(is_outside));
    return outside;
  }

  /// A conversion stands for the comparison or the count that it stores, which is no member itself.
  bool does_work(const ir::Node& member) const {
    return member.op == Op::convert || cost_of(graph_, member) > 0;
  }

  bool is_in_last_group(NodeId id) const { return group_of_[id] == groups_.size(); }

  bool needs_window(NodeId id) const {
    const ir::Node& node = graph_[id];
    return (node.is_sink() && node.op != Op::reduce) ||
           (node.gathers() && is_in_last_group(node.operands[0]));
  }

  bool fits(NodeId id) const {
    // OpenCL compilers slow down badly on longer kernels.
    constexpr std::size_t max_members = 4000;
    const Group& group = groups_.back();
    const ir::Node& node = graph_[id];
    if (group.level != levels_.level[id]) return false;
    if (!fuses_ && !node.is_uniform() && does_work(graph_[group.members.back()])) return false;
    const auto* reduction = std::get_if<ir::Reduce>(&node.payload);
    if (reduction != nullptr &&
        (group.has_windows || (group.block && *group.block != reduction->block)))
      return false;
    if (needs_window(id) && group.block) return false;
    const std::int64_t max_added = 1 + max_recomputed_inputs * std::ssize(operands_of(id));
    return group.members.size() < max_members &&
           std::ssize(group.inputs) + group.live + max_added <= target_.max_buffers;
  }

  void add(NodeId id) {
    Group& group = groups_.back();
    const ir::Node& node = graph_[id];
    if (node.op == Op::reduce) group.block = node.as<ir::Reduce>().block;
    if (needs_window(id)) group.has_windows = true;
    for (NodeId operand : operands_of(id)) {
      const bool was_last_use = --users_left_[operand] == 0;
      if (is_in_last_group(operand)) {
        if (was_last_use && !levels_.stored[operand]) --group.live;
      } else if (const auto inputs = node.gathers() || node.reads_whole(operand)
                                         ? std::nullopt
                                         : inputs_to_recompute(operand)) {
        group.inputs.insert(inputs->begin(), inputs->end());
      } else {
        levels_.stored[operand] = true;
        group.inputs.insert(operand);
      }
    }
    group.members.push_back(id);
    ++group.live;
    group_of_[id] = groups_.size();
  }

  /// Returns what the last group must read to compute again a node of an earlier one, if that is
  /// cheaper than writing the node and reading it back.
  std::optional<NodeIds> inputs_to_recompute(NodeId root) const {
    std::int64_t budget = graph_[root].is_uniform() ? 100 : 30;
    std::int64_t planes = 0;
    NodeIds inputs;
    needed_by(graph_, {root}, [&](NodeId id) {
      const ir::Node& node = graph_[id];
      if (node.op == Op::constant || budget < 0) return true;
      if (node.is_given() || levels_.stored[id]) {
        inputs.push_back(id);
        if (!node.is_uniform()) ++planes;
        return true;
      }
      const std::int64_t cost = cost_of(graph_, node);
      const bool needs_window = node.gathers() && !graph_[node.operands[0]].is_given() &&
                                !levels_.stored[node.operands[0]];
      if (node.op == Op::convert) return false;
      const bool would_fuse = !fuses_ && cost > 0 && !node.is_uniform();
      const bool has_loop = node.op == Op::fold || node.op == Op::add_points;
      budget =
          needs_window || would_fuse || has_loop ? -1 : budget - std::max<std::int64_t>(cost, 1);
      return false;
    });
    if (budget < 0 || planes > 2 || std::ssize(inputs) > max_recomputed_inputs) return std::nullopt;
    return inputs;
  }

  static constexpr std::int64_t max_recomputed_inputs = 4;

  const ir::Graph& graph_;
  const Target& target_;
  bool fuses_;
  SyncLevels levels_;
  std::vector<Group> groups_;
  /// The number of each node's group, from 1.
  std::vector<std::size_t> group_of_ = std::vector<std::size_t>(graph_.size());
  std::vector<int> users_left_ = std::vector<int>(graph_.size());
};

}  // namespace

std::vector<FusedKernel> fuse(const ir::Computation& computation, const Target& target,
                              SyncLevels levels, bool merges) {
  return Packer(computation.graph, target, std::move(levels), merges).pack();
}

std::vector<FusedKernel> cut_at_host_calls(const ir::Computation& computation) {
  const ir::Graph& graph = computation.graph;
  std::vector<FusedKernel> kernels;
  NodeSet stored;
  const auto is_input = [&](NodeId id) { return graph[id].is_given() || stored.contains(id); };
  const auto store = [&](const NodeIds& wanted) {
    NodeIds outputs;
    for (NodeId id : wanted) {
      if (!is_input(id) && std::ranges::count(outputs, id) == 0) outputs.push_back(id);
    }
    if (!outputs.empty()) kernels.push_back(extract(graph, {}, outputs, is_input));
    stored.insert(outputs.begin(), outputs.end());
  };
  for (NodeId id : needed_by(graph, computation.roots)) {
    if (!graph.calls_host(id)) continue;
    store(graph[id].operands);
    add_to_call(kernels, graph, id);
    stored.insert(id);
  }
  store(computation.roots);
  return kernels;
}

}  // namespace pinion::optimizer
