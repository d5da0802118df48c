#pragma once

#include <pinion/ensemble.hpp>
#include <pinion/model.hpp>

#include "apps/cli/command_line.hpp"

namespace pinion::cli {

/// Describes `--sweep` and `--members`.
std::vector<Option> ensemble_options();
/// Returns the ensemble that they ask for, if either is given.
std::optional<Ensemble> parse_ensemble(const CommandLine& line, const Model& model);

}  // namespace pinion::cli
