#pragma once

#include <pinion/simulation.hpp>

#include "apps/cli/checkpoints.hpp"

namespace pinion::cli {

/// `--checkpoint-every` for a simulation that others step. `save` gets a checkpoint when the time
/// reaches a multiple of the interval, and holds the steps back while it is behind.
Subscription checkpoint_at_intervals(const Simulation& simulation, const CommandLine& line,
                                     std::int64_t interval, std::function<void(Checkpoint)> save);

}  // namespace pinion::cli
