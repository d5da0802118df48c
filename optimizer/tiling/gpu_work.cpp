#include "optimizer/tiling/gpu_work.hpp"

#include <unordered_set>

#include "optimizer/kernel/stencil.hpp"

namespace pinion::optimizer {
namespace {

using ir::NodeId;
using ir::Op;

/// Marks the arithmetic on coordinates that does not involve the last axis.
std::vector<bool> find_same_along_rows(const ir::Graph& graph) {
  std::vector<bool> is_same(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const ir::Node& node = graph[id];
    const auto* position = std::get_if<ir::Position>(&node.payload);
    const bool is_arithmetic =
        !node.operands.empty() && node.op != Op::fold && !node.is_sink() && !node.gathers();
    is_same[id] = (node.is_uniform() && !node.is_sink()) ||
                  (position != nullptr && position->index.scales.back() == 0) ||
                  (is_arithmetic && std::ranges::all_of(node.operands, [&](NodeId operand) {
                     return is_same[operand];
                   }));
  }
  return is_same;
}

double most_waiting_values(const ir::Graph& graph, const Pipeline& pipeline) {
  // The registers of a shorter wait are among those that the weights give to each stage.
  constexpr std::size_t min_wait = 3;
  std::map<NodeId, std::size_t> last_reader;
  for (std::size_t stage = 0; stage < pipeline.stages.size(); ++stage) {
    for (const Tap& tap : pipeline.stages[stage].taps) last_reader[tap.source] = stage;
  }
  std::vector<double> waiting(pipeline.stages.size() + 1);
  for (const auto& [id, last] : last_reader) {
    const std::size_t first = pipeline.windows.at(id).stage;
    if (last < first + min_wait || pipeline.is_fetched(graph, graph[id])) continue;
    for (std::size_t stage = first + 1; stage < last; ++stage) ++waiting[stage];
  }
  return std::ranges::max(waiting);
}

double most_live_values(const ir::Graph& graph, const Stage& stage) {
  std::unordered_set<NodeId> live(stage.results.begin(), stage.results.end());
  std::size_t most = live.size();
  for (auto id = stage.nodes.rbegin(); id != stage.nodes.rend(); ++id) {
    live.erase(*id);
    if (graph[*id].gathers()) continue;
    for (NodeId operand : graph[*id].operands) {
      if (!graph[operand].is_uniform() && is_real(graph[operand].type)) live.insert(operand);
    }
    most = std::max(most, live.size());
  }
  return static_cast<double>(most);
}

/// Whether a load moves along the first of three or more axes alone, as that of a swept param does.
bool is_same_in_planes(const ir::Node& load) {
  return load.shape.size() > 2 && std::ranges::all_of(load.indices(), [](const ir::Index& index) {
           return std::none_of(index.scales.begin() + 1, index.scales.end(), std::identity{});
         });
}

void count_read(const ir::Graph& graph, NodeId id, CellWork& work) {
  const ir::Node& node = graph[id];
  if (node.is_given()) {
    work.nearby_reads[id].insert(Shape(node.shape.size()));
  } else if (is_translation(graph, node)) {
    Shape offset;
    for (const ir::Index& index : node.indices()) offset.push_back(index.offset);
    if (std::any_of(offset.begin(), offset.end() - 1, std::identity{})) ++work.outer_reads;
    work.nearby_reads[node.operands[0]].insert(std::move(offset));
  } else {
    const auto moves_along_row = [](const ir::Index& index) { return index.scales.back() != 0; };
    const bool differs_by_lane = std::ranges::any_of(node.indices(), moves_along_row);
    ++(differs_by_lane ? work.lane_reads
                       : (is_same_in_planes(node) ? work.plane_reads : work.row_reads));
    if (!differs_by_lane) return;
    const auto moves = [](const ir::Index& index) { return index.first_axis().has_value(); };
    const ir::Index& innermost =
        *std::find_if(node.indices().rbegin(), node.indices().rend(), moves);
    if (const auto axis = innermost.first_axis(); axis && !moves_along_row(innermost))
      work.transposed_reads.emplace(node.operands[0], *axis);
  }
}

void count_node(const ir::Graph& graph, const Pipeline& pipeline, NodeId id, CellWork& work) {
  const ir::Node& node = graph[id];
  if (pipeline.is_fetched(graph, node)) {
    ++work.fetches;
  } else if (pipeline.is_on_chip(graph, node)) {
    for (const ir::Index& index : node.indices())
      work.edge_cases += static_cast<double>(edge_cases(index).size());
  } else if (node.is_given() || node.gathers()) {
    count_read(graph, id, work);
  } else if (node.op == Op::divide || node.op == Op::sqrt) {
    ++work.divisions;
  } else if (chooses_at_border(graph, node)) {
    ++work.borders;
  } else {
    work.instructions += static_cast<double>(cost_of(graph, node));
    if (node.op == Op::reduce) ++work.reductions;
  }
}

}  // namespace

double CellWork::loads(const Shape& patch) const {
  const std::int64_t lanes = patch.empty() ? 1 : patch.back();
  const std::int64_t cells = element_count(patch);
  const std::int64_t rows = cells / lanes;
  double count = lane_reads * static_cast<double>(cells) + row_reads * static_cast<double>(rows);
  if (!patch.empty()) count += plane_reads * static_cast<double>(patch[0]);
  for (const auto& [input, offsets] : nearby_reads) {
    // One load brings all the lanes that are needed of a vector.
    std::set<Shape> distinct;
    for (const Shape& offset : offsets) {
      for (Shape cell : positions_in(patch)) {
        std::ranges::transform(cell, offset, cell.begin(), std::plus{});
        cell.back() = floor_div(cell.back(), lanes);
        distinct.insert(std::move(cell));
      }
    }
    count += static_cast<double>(distinct.size());
  }
  return count;
}

ir::Interval CellWork::reach(std::size_t axis) const {
  ir::Interval range;
  for (const auto& [input, offsets] : nearby_reads) {
    for (const Shape& offset : offsets)
      range = {std::min(range.low, offset[axis]), std::max(range.high, offset[axis])};
  }
  return range;
}

bool CellWork::has_interior_code(const Shape& domain, const Target& target) const {
  return fetches == 0 && reductions == 0 && outer_reads >= 8 && instructions < 20 * outer_reads &&
         element_count(domain) >= target.min_interior_cells;
}

std::set<NodeId> inputs_read_far(const ir::Graph& graph) {
  std::set<NodeId> inputs;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (is_translation(graph, graph[id]) && std::abs(graph[id].indices().back().offset) > 1)
      inputs.insert(graph[id].operands[0]);
  }
  return inputs;
}

CellWork count_work(const Kernel& kernel, const Pipeline& pipeline) {
  CellWork work;
  for (NodeId id : pipeline.prologue)
    work.uniform_instructions += static_cast<double>(cost_of(kernel.graph, kernel.graph[id]));
  const std::vector<bool> is_per_row = find_same_along_rows(kernel.graph);
  for (const Stage& stage : pipeline.stages) {
    for (NodeId id : stage.nodes) {
      if (is_per_row[id]) {
        work.row_instructions += static_cast<double>(cost_of(kernel.graph, kernel.graph[id]));
      } else {
        count_node(kernel.graph, pipeline, id, work);
      }
    }
    for (NodeId id : stage.sinks) count_node(kernel.graph, pipeline, id, work);
    work.live_values = std::max(work.live_values, most_live_values(kernel.graph, stage));
  }
  work.waiting_values = most_waiting_values(kernel.graph, pipeline);
  work.kept_values = work.fetches;  // Each is fetched a row early.
  for (const auto& [id, window] : pipeline.windows)
    work.kept_values += static_cast<double>(window.rows - 1);
  return work;
}

}  // namespace pinion::optimizer
