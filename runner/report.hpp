#pragma once

#include <pinion/simulation.hpp>

#include "runner/checkpoint_writer.hpp"

namespace pinion::runner {

/// Returns the JSON for `RunOptions::report`.
std::string report_json(const Simulation& simulation, const Consts& consts, RunResult::End end);
/// Returns the report of a gradient through so many steps.
std::string report_json(const Simulation& simulation, const Consts& consts,
                        const Gradient& gradient, std::int64_t steps);

}  // namespace pinion::runner
