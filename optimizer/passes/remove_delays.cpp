#include <set>

#include "optimizer/passes/passes.hpp"

namespace pinion::optimizer {

std::vector<BufferSwap> remove_delays(Assignments& step, const RegisterFormats& formats) {
  auto& [graph, roots] = step.values;
  // A buffer can pass to only one other state.
  std::set<RegisterId> unclaimed(step.destinations.begin(), step.destinations.end());
  std::vector<BufferSwap> swaps;
  std::size_t kept = 0;
  for (std::size_t k = 0; k < step.destinations.size(); ++k) {
    const auto* input = std::get_if<ir::Input>(&graph[roots[k]].payload);
    if (input != nullptr && formats.of(input->slot) == formats.of(step.destinations[k]) &&
        unclaimed.erase(input->slot) > 0) {
      swaps.push_back({step.destinations[k], input->slot});
    } else {
      roots[kept] = roots[k];
      step.destinations[kept++] = step.destinations[k];
    }
  }
  roots.erase(roots.begin() + static_cast<std::ptrdiff_t>(kept),
              roots.begin() + std::ssize(step.destinations));
  step.destinations.resize(kept);
  return swaps;
}

}  // namespace pinion::optimizer
