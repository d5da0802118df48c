// What a run records about itself, in its report and in its files.
#pragma once

#include <pinion/simulation.hpp>

#include "core/io/writing/run_info.hpp"
#include "runner/checkpoint_writer.hpp"

namespace pinion::runner {

/// Returns the JSON for `RunOptions::report`.
std::string report_json(const Simulation& simulation, const Consts& consts, RunResult::End end);
/// Returns the report of a gradient through so many steps.
std::string report_json(const Simulation& simulation, const Consts& consts,
                        const Gradient& gradient, std::int64_t steps);

/// Returns what files record about a run of this circuit, apart from the values of its params.
io::RunInfo run_info_of(const Circuit& circuit, const Consts& consts);
/// Returns the present values of the params, for `RunInfo::params`. Swept ones are left out, since
/// files have them as coordinates.
std::string params_json(const Simulation& simulation);

}  // namespace pinion::runner
