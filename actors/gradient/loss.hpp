// The gradient of a loss, from where a simulation stands.
#pragma once

#include "actors/supervisor/supervisor_link.hpp"

namespace pinion::actors {

/// Carries out `Simulation::gradient`. `link` is the simulation's own.
Gradient gradient_of_loss(const Simulation& simulation, SupervisorLink& link, std::int64_t steps,
                          const std::string& loss, const std::vector<std::string>& wrt,
                          GradientOptions options);

}  // namespace pinion::actors
