// The gradient of a loss, from where a simulation stands.
#pragma once

#include "actors/supervisor/hold.hpp"

namespace pinion::actors {

/// Carries out `Simulation::gradient` from where the simulation is at the hold's turn. It releases
/// the hold once it has copied what it needs. `also_stop` works like the options' own token.
Gradient gradient_of_loss(SupervisorLink& link, Hold& hold, std::int64_t steps,
                          const std::string& loss, const std::vector<std::string>& wrt,
                          GradientOptions options, const std::stop_token& also_stop);

}  // namespace pinion::actors
