#pragma once

#include <pinion/model.hpp>
#include <pinion/simulation.hpp>

namespace pinion::cli {

/// The JSON of `--report`.
std::string report_on(const Simulation& simulation, const Model& model);

}  // namespace pinion::cli
