#include "optimizer/passes/hoist.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_map>

#include "optimizer/kernel/stencil.hpp"
#include "optimizer/passes/layout_in_boxes.hpp"

namespace pinion::optimizer {
namespace {

using ir::NodeId;
using ir::NodeIds;
using ir::Op;

/// What it takes to recompute a node at every step.
struct RecomputeCost {
  static constexpr std::int64_t prohibitive = 1 << 20;

  std::int64_t instructions = 0;
  /// The one plane that the node reads, if any. Reading two costs more than reading the node
  /// itself.
  std::optional<NodeId> plane{};

  void add(const RecomputeCost& other) {
    const bool reads_two = plane && other.plane && plane != other.plane;
    instructions =
        reads_two ? prohibitive : std::min(instructions + other.instructions, prohibitive);
    if (other.plane) plane = other.plane;
  }
};

/// Whether a node is a constant field with a storage format, which its user wants held in that
/// form.
bool is_stored_constant(const ir::Node& node) {
  return node.op == Op::quantize && !node.varies() && !node.is_uniform();
}

std::vector<RecomputeCost> recompute_costs(const ir::Graph& graph, const NodeIds& order) {
  std::vector<RecomputeCost> all(graph.size());
  for (NodeId id : order) {
    const ir::Node& node = graph[id];
    RecomputeCost& cost = all[id];
    if (is_stored_constant(node)) {
      cost.plane = id;
      continue;
    }
    cost.instructions =
        node.op == Op::reduce || node.op == Op::fold || node.op == Op::call || node.op == Op::update
            ? RecomputeCost::prohibitive
            : cost_of(graph, node);
    if (node.is_given() || node.gathers()) {
      if (!node.is_uniform()) cost.plane = node.gathers() ? node.operands[0] : id;
      continue;
    }
    for (NodeId operand : std::set(node.operands.begin(), node.operands.end())) {
      // A work-item computes a 0-D operand once, not once for each cell.
      if (graph[operand].shape == node.shape) cost.add(all[operand]);
    }
  }
  return all;
}

/// Returns the nodes under `roots` that do not depend on time, and are cheaper to keep than to
/// recompute.
NodeIds find_hoistable(const ir::Graph& graph, const NodeIds& roots, std::int64_t max_per_cell) {
  constexpr std::int64_t max_per_work_item = 40;
  const NodeIds order = needed_by(graph, roots);
  const std::vector<RecomputeCost> cost = recompute_costs(graph, order);
  std::vector<bool> used(graph.size());
  std::vector<bool> gathered(graph.size());
  std::vector<bool> in_fold(graph.size());
  for (NodeId root : roots) used[root] = true;

  NodeIds hoisted;
  for (NodeId id : order | std::views::reverse) {
    const ir::Node& node = graph[id];
    if (!used[id] || node.op == Op::input) continue;
    const bool is_costly =
        cost[id].instructions > (node.is_uniform() ? max_per_work_item : max_per_cell);
    if (!node.varies() && node.is_storable() &&
        (node.op == Op::table || is_stored_constant(node) || gathered[id] ||
         (is_costly && !in_fold[id]))) {
      hoisted.push_back(id);
      continue;
    }
    for (NodeId operand : node.operands) {
      used[operand] = true;
      const bool is_patch = node.op == Op::update && operand == node.operands[1];
      if (node.gathers() || node.reads_whole(operand) ||
          (is_patch && !has_no_place(graph[operand])))
        gathered[operand] = true;
    }
    if (node.op != Op::fold) continue;
    for (NodeId part : fold_body(graph, node)) in_fold[part] = true;
  }
  return hoisted;
}

using RegisterOf = std::unordered_map<NodeId, RegisterId>;

/// Copies `nodes`, with an input in place of each hoisted value that they need.
Computation reading_hoisted(const ir::Graph& from, const NodeIds& nodes,
                            const RegisterOf& hoisted) {
  const auto is_hoisted = [&](NodeId id) { return hoisted.contains(id); };
  const auto as_input = [&](ir::Graph& into, NodeId id, const NodeIds&) -> std::optional<NodeId> {
    if (!is_hoisted(id)) return std::nullopt;
    return into.input(hoisted.at(id), from[id].type, from[id].shape, from[id].variability);
  };
  Computation part;
  part.roots = rewrite_into(part.graph, from, nodes, as_input, is_hoisted);
  return part;
}

}  // namespace

Assignments hoist_from(Computation& computation, std::vector<Register>& registers) {
  Assignments kept;
  RegisterOf hoisted;
  for (NodeId id : find_hoistable(computation.graph, computation.roots, plane_read_instructions)) {
    hoisted[id] = static_cast<RegisterId>(registers.size());
    registers.push_back(
        {.shape = computation.graph[id].shape, .format = computation.graph[id].format});
    kept.add(computation.graph, {id}, {hoisted[id]});
  }
  computation = reading_hoisted(computation.graph, computation.roots, hoisted);
  return kept;
}

CircuitParts hoist(const Lowered& circuit, std::optional<std::int64_t> max_recomputed) {
  const Computation& whole = circuit.whole;
  const ir::Graph& graph = whole.graph;
  CircuitParts parts{
      .registers = circuit.registers, .fields = circuit.fields, .rings = circuit.rings};
  parts.initial.add(graph, circuit.initial.of(whole), circuit.initialised);

  NodeIds kept =
      max_recomputed ? find_hoistable(graph, circuit.next.of(whole), *max_recomputed) : NodeIds{};
  const auto replaces_its_tables = [&](NodeId id) {
    return is_stored_constant(graph[id]) && graph[id].variability == ir::Variability::never &&
           std::ranges::count(kept, id) > 0;
  };
  // The roots before the initial values are those of the step and the probes.
  for (NodeId id :
       needed_by(graph, RootSpan{0, circuit.initial.first}.of(whole), replaces_its_tables)) {
    if (graph[id].op == Op::table) kept.push_back(id);
  }

  RegisterOf hoisted;
  for (const ir::Variability variability : {ir::Variability::never, ir::Variability::on_request}) {
    NodeIds nodes;
    RegisterIds registers;
    RegisterOf added;
    for (NodeId id : kept) {
      const auto fresh = static_cast<RegisterId>(parts.registers.size());
      if (graph[id].variability != variability || !added.emplace(id, fresh).second) continue;
      nodes.push_back(id);
      registers.push_back(fresh);
      parts.registers.push_back({.shape = graph[id].shape, .format = graph[id].format});
    }
    if (variability == ir::Variability::never) {
      parts.initial.add(graph, nodes, registers);
    } else {
      parts.refresh = {reading_hoisted(graph, nodes, hoisted), registers};
    }
    hoisted.merge(added);
  }

  parts.step = {reading_hoisted(graph, circuit.next.of(whole), hoisted), circuit.changing};
  for (const RootSpan& probe : circuit.values)
    parts.probes.push_back(reading_hoisted(graph, probe.of(whole), hoisted));
  return parts;
}

}  // namespace pinion::optimizer
