#include "optimizer/schedule/observers.hpp"

#include "optimizer/kernel/stencil.hpp"
#include "optimizer/schedule/obstacles.hpp"

namespace pinion::optimizer {
namespace {

using Observers = std::set<RegisterId>;

/// Returns a step's values for its observers, or for its other states.
Computation part_of(const Assignments& step, const Observers& observers, bool wants_observers) {
  ir::NodeIds roots;
  for (std::size_t k = 0; k < step.destinations.size(); ++k) {
    if (observers.contains(step.destinations[k]) == wants_observers)
      roots.push_back(step.values.roots[k]);
  }
  Computation part;
  part.roots = rewrite_into(part.graph, step.values.graph, roots);
  return part;
}

Observers find_observers(const Assignments& step, std::int64_t grid_cells) {
  Observers observers;
  for (std::size_t k = 0; k < step.destinations.size(); ++k) {
    if (is_small(step.values.graph[step.values.roots[k]].shape, grid_cells))
      observers.insert(step.destinations[k]);
  }
  for (std::size_t known = 0; std::exchange(known, observers.size()) != observers.size();) {
    const Computation others = part_of(step, observers, false);
    for (const RegisterId read : slots_read(others.graph, others.roots)) observers.erase(read);
  }
  return observers;
}

}  // namespace

std::optional<Assignments> observe_on_chip(const Assignments& step, const Assignments& aligned,
                                           const Target& target) {
  const std::int64_t cells = largest_domain(step.values.graph, step.values.roots);
  const Observers observers = find_observers(step, cells);
  if (observers.empty() || !find_step_obstacles(part_of(aligned, observers, false)).empty())
    return std::nullopt;
  // The whole step is rewritten, so that the observers go on sharing its values.
  Assignments on_chip{sample_on_chip(inline_loads(step.values, {true, true}), target, cells),
                      step.destinations};
  if (!find_sample_obstacles(part_of(on_chip, observers, true), cells).empty()) return std::nullopt;
  return on_chip;
}

}  // namespace pinion::optimizer
