#include "optimizer/tiling/stages.hpp"

#include <algorithm>
#include <limits>
#include <set>
#include <span>

#include "optimizer/kernel/stencil.hpp"

namespace pinion::optimizer {
namespace {

using ir::NodeId;
using ir::NodeIds;
using ir::Op;

void widen(ir::Interval& range, const ir::Interval& other, std::int64_t offset) {
  range = {std::min(range.low, other.low + offset), std::max(range.high, other.high + offset)};
}

class StageFinder {
 public:
  StageFinder(const Kernel& kernel, const Target& target) : kernel_(kernel), graph_(kernel.graph) {
    bool has_windows = false;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (is_in_prologue(id)) pipeline_.prologue.push_back(id);
      has_windows = has_windows || pipeline_.taps_window(graph_, graph_[id]);
    }
    // A CPU's cache already holds the rows of an input.
    pipeline_.fetches_inputs = has_windows && target.schedule_kind == ScheduleKind::gpu;
    pipeline_.halo.resize(kernel.domain.size());
    pipeline_.wraps.resize(kernel.domain.size());
  }

  Pipeline find() {
    mark_cheap_nodes();
    assign_levels();
    merge_levels();
    for (NodeId output : kernel_.outputs) {
      if (!is_in_prologue(output)) pipeline_.stages[stage_of_[output]].results.push_back(output);
    }
    for (std::size_t stage = pipeline_.stages.size(); stage-- > 0;) fill(stage);
    return std::move(pipeline_);
  }

 private:
  static constexpr std::int64_t unused = std::numeric_limits<std::int64_t>::max();

  bool is_in_prologue(NodeId id) const { return graph_[id].is_uniform() && !graph_[id].is_sink(); }

  /// Whether a node reads its operands through stages, and not from memory.
  bool uses_stages(const ir::Node& node) const {
    return node.op != Op::fold && (!node.gathers() || pipeline_.is_on_chip(graph_, node));
  }

  /// A cheap node is computed again by each stage that uses it, which saves its window. So is one
  /// that no window can hold.
  void mark_cheap_nodes() {
    constexpr std::int64_t max_cost = 16;
    std::vector<std::int64_t> cost(graph_.size());
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const ir::Node& node = graph_[id];
      if (is_in_prologue(id)) continue;
      const bool reads_input = node.gathers() && graph_[node.operands[0]].is_given();
      cost[id] = node.varies() || node.gathers() ? max_cost + 1 : cost_of(graph_, node);
      for (NodeId operand : node.operands)
        cost[id] = std::min(cost[id] + cost[operand], max_cost + 1);
      if (node.is_given() || reads_input) cost[id] = 0;
      is_cheap_[id] = !pipeline_.is_fetched(graph_, node) && !node.is_sink() &&
                      (cost[id] <= max_cost || !node.is_storable());
    }
  }

  /// Each node goes as late as its users allow, which keeps windows few. It stays within its own
  /// time step, because the fewest values are alive between two steps.
  void assign_levels() {
    constexpr std::int64_t levels_per_step = 1 << 20;
    int last_step = 0;
    for (NodeId id = 0; id < graph_.size(); ++id)
      last_step = std::max(last_step, graph_.debug_info(id).step);
    for (NodeId output : kernel_.outputs) level_[output] = last_step * levels_per_step;
    for (NodeId id = graph_.size(); id-- > 0;) {
      const ir::Node& node = graph_[id];
      if (is_in_prologue(id)) level_[id] = unused;
      if (level_[id] == unused) continue;
      if (node.varies() && !node.is_given() && !is_cheap_[id]) {
        level_[id] = std::min(level_[id], graph_.debug_info(id).step * levels_per_step);
      }
      if (!uses_stages(node)) continue;
      for (NodeId operand : std::span(node.operands).subspan(node.whole_operands().size())) {
        level_[operand] =
            std::min(level_[operand], level_[id] - (pipeline_.taps_window(graph_, node) ? 1 : 0));
      }
    }
  }

  /// A level joins the stage before it, unless it reads that stage's neighbours.
  void merge_levels() {
    std::map<std::int64_t, NodeIds> levels;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (level_[id] != unused) levels[level_[id]].push_back(id);
    }
    std::vector<Stage>& stages = pipeline_.stages;
    for (const auto& [level, nodes] : levels) {
      const auto reads_last_stage = [&](NodeId id) {
        return pipeline_.taps_window(graph_, graph_[id]) &&
               stage_of_[graph_[id].operands.back()] + 1 == stages.size();
      };
      if (stages.empty() || std::ranges::any_of(nodes, reads_last_stage)) {
        stages.push_back({.margin = std::vector<ir::Interval>(kernel_.domain.size())});
      }
      for (NodeId id : nodes) stage_of_[id] = stages.size() - 1;
    }
  }

  /// Finds a stage's nodes and taps, once the later stages have asked for their values.
  void fill(std::size_t number) {
    Stage& stage = pipeline_.stages[number];
    for (std::size_t axis = 0; axis < stage.margin.size(); ++axis)
      widen(pipeline_.halo[axis], stage.margin[axis], 0);
    const auto is_earlier = [&](NodeId id) { return stage_of_[id] < number && !is_cheap_[id]; };
    std::set<Tap> taps;
    for (NodeId id : needed_at_a_point(graph_, stage.results, [&](NodeId id) {
           return is_in_prologue(id) || is_earlier(id) || graph_[id].gathers() ||
                  graph_[id].picks_cells() || graph_[id].op == Op::fold;
         })) {
      const ir::Node& node = graph_[id];
      if (is_in_prologue(id)) continue;
      if (is_earlier(id)) {
        taps.insert({id, Shape(kernel_.domain.size())});
        continue;
      }
      if (node.picks_cells()) taps.insert({node.operands.back(), Shape(kernel_.domain.size())});
      if (node.is_sink()) {
        stage.sinks.push_back(id);
        continue;
      }
      stage.nodes.push_back(id);
      if (!pipeline_.is_on_chip(graph_, node)) continue;
      for (Shape& offset : stencil_offsets(node))
        taps.insert({node.operands[0], std::move(offset)});
      for (std::size_t axis = 0; axis < node.indices().size(); ++axis) {
        if (wraps(node.indices()[axis])) pipeline_.wraps[axis] = true;
      }
    }
    std::erase_if(stage.results, [&](NodeId id) { return graph_[id].is_sink(); });
    stage.taps.assign(taps.begin(), taps.end());
    for (const Tap& tap : stage.taps) supply(stage, tap);
    for (NodeId result : stage.results) size_window(result);
  }

  void supply(const Stage& reader, const Tap& tap) {
    Stage& writer = pipeline_.stages[stage_of_[tap.source]];
    pipeline_.windows.try_emplace(tap.source, Window{stage_of_[tap.source]});
    if (std::ranges::count(writer.results, tap.source) == 0) writer.results.push_back(tap.source);
    for (std::size_t axis = 0; axis < tap.offset.size(); ++axis) {
      widen(writer.margin[axis], reader.margin[axis], tap.offset[axis]);
    }
    const std::int64_t row = reader.lead() + tap.offset[0];
    std::int64_t& oldest = oldest_row_.try_emplace(tap.source, row).first->second;
    oldest = std::min(oldest, row);
  }

  void size_window(NodeId id) {
    const auto found = pipeline_.windows.find(id);
    if (found == pipeline_.windows.end()) return;
    found->second.rows = pipeline_.stages[found->second.stage].lead() - oldest_row_.at(id) + 1;
  }

  const Kernel& kernel_;
  const ir::Graph& graph_;
  Pipeline pipeline_;
  std::vector<bool> is_cheap_ = std::vector<bool>(graph_.size());
  std::vector<std::int64_t> level_ = std::vector<std::int64_t>(graph_.size(), unused);
  std::vector<std::size_t> stage_of_ = std::vector<std::size_t>(graph_.size());
  /// For each window, the earliest row that is read, counted from the owned row.
  std::map<NodeId, std::int64_t> oldest_row_;
};

}  // namespace

bool Pipeline::is_on_chip(const ir::Graph& graph, const ir::Node& load) const {
  return is_stencil(graph, load) && (fetches_inputs || !graph[load.operands[0]].is_given());
}

bool Pipeline::is_fetched(const ir::Graph& graph, const ir::Node& node) const {
  if (!fetches_inputs || !node.gathers()) return fetches_inputs && node.is_given();
  // A small source stays in the cache, so each stage can read it again.
  const ir::Node& source = graph[node.operands[0]];
  return source.is_given() && !is_stencil(graph, node) &&
         16 * element_count(source.shape) >= element_count(node.shape);
}

Pipeline find_stages(const Kernel& kernel, const Target& target) {
  return StageFinder(kernel, target).find();
}

}  // namespace pinion::optimizer
