#include "core/adjoint/step.hpp"

#include <numeric>

namespace pinion::adjoint {

Slots Step::needed_for(Slots wanted) const {
  return closure(std::move(wanted), carried,
                 [&](std::size_t k) { return slots_read(values.graph, {values.roots[k]}); });
}

Slots Step::varied_by(const Slots& sources) const {
  const std::vector<Slots> dependence = find_dependence(values);
  Slots varied = sources;
  for (std::size_t known = 0; std::exchange(known, varied.size()) != varied.size();) {
    for (std::size_t k = 0; k < carried.size(); ++k) {
      if (intersect(dependence[values.roots[k]], varied)) varied.insert(carried[k]);
    }
  }
  return varied;
}

void Step::advance(ir::Graph& graph, ir::Substitution& state) const {
  const NodeIds roots(values.roots.begin(), values.roots.begin() + std::ssize(carried));
  for (auto slot = carried.begin(); NodeId next : substitute(graph, values.graph, roots, state))
    state.inputs[*slot++] = next;
}

AdjointStep::AdjointStep(const Step& step, const Slots& wanted, const Slots& seeded,
                         const Settings& settings, Deferral deferral)
    : first_sample_slot(step.slots), first_sum_slot(step.slots + step.samples()) {
  const NodeIds& roots = step.values.roots;
  const std::vector<Slots> dependence = find_dependence(step.values);
  Slots useful = seeded;
  for (std::size_t k = step.carried.size(); k < roots.size(); ++k)
    useful.insert(dependence[roots[k]].begin(), dependence[roots[k]].end());
  useful = closure(useful, step.carried, [&](std::size_t k) { return dependence[roots[k]]; });
  const Slots varied = step.varied_by(wanted);

  ReversePass pass(step.values, varied, settings, deferral);
  ir::Graph& graph = pass.graph();
  for (std::size_t k = 0; k < step.carried.size(); ++k) {
    if (!varied.contains(step.carried[k]) || !useful.contains(step.carried[k])) continue;
    pass.seed(k, sum_slot(active.size()));
    active.push_back(step.carried[k]);
    sums.push_back(graph[roots[k]].shape);
  }
  for (std::uint32_t k = 0; k < step.samples(); ++k)
    pass.seed(step.carried.size() + k, sample_slot(k));
  Cotangents inputs = pass.run();

  NodeIds results;
  for (const std::uint32_t slot : active) {
    const auto found = inputs.extract(slot);
    results.push_back(found ? found.mapped().id()
                            : graph.constant(0, ir::field_element, sums[results.size()]));
  }
  NodeIds unchanging;
  std::map<std::size_t, std::uint32_t> totals;
  for (const auto& [node, terms] : pass.deferred()) {
    const Shape& shape = terms[0].shape();
    const std::uint32_t slot = totals[unchanging.size()] = sum_slot(sums.size());
    const Term total(graph,
                     graph.input(slot, ir::field_element, shape, ir::Variability::each_step));
    results.push_back(std::accumulate(terms.begin(), terms.end(), total).id());
    unchanging.push_back(graph.broadcast(node, sums.emplace_back(shape)));
  }
  for (const auto& [slot, cotangent] : inputs) {
    fed.push_back(slot);
    results.push_back(cotangent.id());
  }
  backward.roots = rewrite_into(backward.graph, graph, results);
  ir::Computation rest;
  rest.roots = rewrite_into(rest.graph, graph, unchanging);
  finish = pull_back(std::move(rest), totals, wanted, settings);
}

}  // namespace pinion::adjoint
