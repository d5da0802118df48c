#pragma once

#include <pinion/simulation.hpp>

#include "runner/checkpoint_writer.hpp"

namespace pinion::runner {

/// Returns the JSON for `RunOptions::report`.
std::string report_json(const Simulation& simulation, const Consts& consts, RunResult::End end);

}  // namespace pinion::runner
