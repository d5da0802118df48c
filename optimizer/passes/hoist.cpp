#include <algorithm>
#include <ranges>

#include "optimizer/kernel/stencil.hpp"
#include "optimizer/passes/passes.hpp"

namespace pinion::optimizer {
namespace {

using ir::NodeId;
using ir::NodeIds;
using ir::Op;

/// What it takes to recompute a node at every step.
struct Expense {
  static constexpr std::int64_t prohibitive = 1 << 20;

  std::int64_t instructions = 0;
  /// The one plane that it reads, if any. Reading two costs more than reading the node itself.
  std::optional<NodeId> plane{};

  void add(const Expense& other) {
    const bool reads_two = plane && other.plane && plane != other.plane;
    instructions =
        reads_two ? prohibitive : std::min(instructions + other.instructions, prohibitive);
    if (other.plane) plane = other.plane;
  }
};

std::vector<Expense> expenses(const ir::Graph& graph, const NodeIds& order) {
  std::vector<Expense> all(graph.size());
  for (NodeId id : order) {
    const ir::Node& node = graph[id];
    Expense& expense = all[id];
    expense.instructions = node.op == Op::reduce || node.op == Op::fold || node.op == Op::call
                               ? Expense::prohibitive
                               : cost_of(graph, node);
    if (node.is_given() || node.gathers()) {
      if (!node.is_uniform()) expense.plane = node.gathers() ? node.operands[0] : id;
      continue;
    }
    for (NodeId operand : node.operands) {
      // A work-item computes a 0-D operand once, not once for each cell.
      if (graph[operand].shape == node.shape) expense.add(all[operand]);
    }
  }
  return all;
}

}  // namespace

NodeIds find_hoistable(const ir::Graph& graph, const NodeIds& roots) {
  constexpr std::int64_t max_per_cell = 12;
  constexpr std::int64_t max_per_work_item = 40;
  const NodeIds order = needed_by(graph, roots);
  const std::vector<Expense> expense = expenses(graph, order);
  std::vector<bool> used(graph.size());
  std::vector<bool> gathered(graph.size());
  std::vector<bool> in_fold(graph.size());
  for (NodeId root : roots) used[root] = true;

  NodeIds hoisted;
  for (NodeId id : order | std::views::reverse) {
    const ir::Node& node = graph[id];
    if (!used[id] || node.op == Op::input) continue;
    const bool is_dear =
        expense[id].instructions > (node.is_uniform() ? max_per_work_item : max_per_cell);
    if (!node.varies() && (node.op == Op::table || gathered[id] || (is_dear && !in_fold[id]))) {
      hoisted.push_back(id);
      continue;
    }
    for (NodeId operand : node.operands) {
      used[operand] = true;
      if (node.gathers() || node.reads_whole(operand)) gathered[operand] = true;
    }
    if (node.op != Op::fold) continue;
    for (NodeId part : fold_body(graph, node)) in_fold[part] = true;
  }
  return hoisted;
}

}  // namespace pinion::optimizer
