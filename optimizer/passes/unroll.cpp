#include <unordered_map>

#include "optimizer/passes/passes.hpp"

namespace pinion::optimizer {

using ir::NodeId;
using ir::NodeIds;
using ir::Op;

NodeIds copy_later(ir::Graph& into, const ir::Graph& from, const NodeIds& roots,
                   const RegisterIds& states, const NodeIds& values, std::int64_t steps) {
  std::unordered_map<RegisterId, NodeId> value_of;
  for (std::size_t k = 0; k < values.size(); ++k) value_of[states[k]] = values[k];
  const auto later = [&](ir::Graph&, NodeId id, const NodeIds& operands) {
    ir::Node node = from[id];
    const auto* input = std::get_if<ir::Input>(&node.payload);
    if (input != nullptr && value_of.contains(input->slot)) return value_of[input->slot];
    if (node.op == Op::time) std::get<ir::Time>(node.payload).ahead += steps;
    if (node.op == Op::random && node.varies()) std::get<ir::Random>(node.payload).ahead += steps;
    return into.copy(from, std::move(node), operands);
  };
  return rewrite_into(into, from, roots, later);
}

Computation unroll(const Assignments& step, std::int64_t count, const Computation& samples) {
  Computation all;
  NodeIds sampled;
  for (int k = 0; k < count; ++k) {
    all.graph.current_debug_info().step = 2 * k;
    all.roots = copy_later(all.graph, step.values.graph, step.values.roots, step.destinations,
                           all.roots, k);
    // Samples count as a step of their own, so that they cannot divide a stage of the steps.
    all.graph.current_debug_info().step = 2 * k + 1;
    std::ranges::copy(
        copy_later(all.graph, samples.graph, samples.roots, step.destinations, all.roots, k + 1),
        std::back_inserter(sampled));
  }
  all.graph.current_debug_info().step = 0;
  all.roots.insert(all.roots.end(), sampled.begin(), sampled.end());
  return all;
}

}  // namespace pinion::optimizer
