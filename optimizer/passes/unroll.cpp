#include "optimizer/passes/passes.hpp"

namespace pinion::optimizer {

using ir::NodeIds;

NodeIds copy_later(ir::Graph& into, const ir::Graph& from, const NodeIds& roots,
                   const RegisterIds& states, const NodeIds& values, std::int64_t steps) {
  ir::Substitution later{.later = steps};
  for (std::size_t k = 0; k < values.size(); ++k) later.inputs[states[k]] = values[k];
  return substitute(into, from, roots, later);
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
