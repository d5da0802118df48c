#include "core/adjoint/dependence.hpp"

#include <numeric>

#include "core/adjoint/scalar_rules.hpp"
#include "core/interpreter/evaluate.hpp"
#include "core/ir/surrogate.hpp"

namespace pinion::adjoint {
namespace {

class DependenceFinder {
 public:
  explicit DependenceFinder(const ir::Graph& graph) : graph_(graph) {}

  /// Returns the places of the operands to which a node passes its gradient.
  Slots reached_operands(NodeId id) {
    const ir::Node& node = graph_[id];
    if (node.op == Op::call) return of_call(graph_.call_of(id), node);
    if (node.op == Op::choice || node.op == Op::lookup) return {0};
    if (ir::has_surrogate(graph_, node)) return {2};
    Slots places;
    for (std::uint32_t place = 0; place < node.operands.size(); ++place) {
      if (ir::is_scalar_op(node.op) ? has_derivative(graph_, node, place)
                                    : graph_[node.operands[place]].is_storable())
        places.insert(place);
    }
    return places;
  }

 private:
  Slots of_call(const ir::Call& call, const ir::Node& node) {
    const std::uint32_t output = node.as<ir::CallResult>().output;
    if (const ir::Loop* loop = call.loop()) {
      std::vector<Slots>& inside = bodies_[loop];
      if (inside.empty()) inside = find_dependence(*loop->body);
      std::vector<std::uint32_t> carried(loop->body->roots.size());
      std::iota(carried.begin(), carried.end(), 0);
      return closure({output}, carried,
                     [&](std::size_t k) { return inside[loop->body->roots[k]]; });
    }
    if (std::holds_alternative<ir::Accumulate>(call.what))
      return {static_cast<std::uint32_t>(call.outputs[0].shape.size()) + output};
    const ir::GradientRule* rule = call.gradient_rule();
    std::vector<std::uint32_t> places(rule != nullptr ? rule->inputs : node.operands.size());
    std::iota(places.begin(), places.end(), rule != nullptr ? 2 * rule->values : 0);
    return {places.begin(), places.end()};
  }

  const ir::Graph& graph_;
  std::map<const ir::Loop*, std::vector<Slots>> bodies_;
};

}  // namespace

bool intersect(const Slots& a, const Slots& b) {
  return std::ranges::any_of(a, [&](std::uint32_t slot) { return b.contains(slot); });
}

std::vector<Slots> find_dependence(const ir::Computation& computation) {
  const ir::Graph& graph = computation.graph;
  DependenceFinder finder(graph);
  std::vector<Slots> all(graph.size());
  for (NodeId id : needed_by(graph, computation.roots)) {
    const ir::Node& node = graph[id];
    if (node.op == Op::input) all[id].insert(node.as<ir::Input>().slot);
    if (node.variability == ir::Variability::never) continue;
    for (const std::uint32_t place : finder.reached_operands(id))
      all[id].insert(all[node.operands[place]].begin(), all[node.operands[place]].end());
  }
  return all;
}

Slots closure(Slots slots, const std::vector<std::uint32_t>& carried,
              const std::function<Slots(std::size_t)>& of_root) {
  std::vector<bool> is_followed(carried.size());
  for (std::size_t known = 0; std::exchange(known, slots.size()) != slots.size();) {
    for (std::size_t k = 0; k < carried.size(); ++k) {
      if (is_followed[k] || !slots.contains(carried[k])) continue;
      is_followed[k] = true;
      slots.merge(of_root(k));
    }
  }
  return slots;
}

std::optional<std::size_t> fixed_branch(const ir::Graph& graph, const ir::Node& node) {
  if (node.op != Op::select) return std::nullopt;
  if (ir::has_surrogate(graph, node)) return 2;
  const NodeId condition = node.operands[0];
  const auto is_quick = [&](NodeId id) {
    return graph[id].op != Op::call && element_count(graph[id].shape) <= 1024;
  };
  if (graph[condition].variability != ir::Variability::never || !graph[condition].is_uniform() ||
      !std::ranges::all_of(needed_by(graph, {condition}), is_quick))
    return std::nullopt;
  return interpreter::evaluate(graph, {condition}, {})[0]->front() != 0 ? 1 : 2;
}

bool has_data_branches(const ir::Computation& computation) {
  const ir::Graph& graph = computation.graph;
  return std::ranges::any_of(needed_by(graph, computation.roots), [&](NodeId id) {
    if (const ir::Loop* loop = graph.loop_of(id))
      return loop->count_operand || loop->condition || has_data_branches(*loop->body);
    const ir::Node& node = graph[id];
    return node.op == Op::select && !fixed_branch(graph, node) &&
           !std::holds_alternative<ir::Position>(graph[node.operands[0]].payload);
  });
}

}  // namespace pinion::adjoint
