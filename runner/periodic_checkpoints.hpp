#pragma once

#include <pinion/simulation.hpp>
#include <set>

namespace pinion::runner {

/// Takes checkpoints of a simulation that other callers step. `save` gets one when the time reaches
/// a multiple of the interval, and the steps wait if it falls behind. Each of `connected_sensors`
/// is taken to give one frame a step.
Subscription subscribe_to_checkpoints(const Simulation& simulation, Checkpoint start,
                                      std::int64_t interval,
                                      std::set<std::string> connected_sensors,
                                      std::function<void(Checkpoint)> save);

}  // namespace pinion::runner
