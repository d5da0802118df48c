#pragma once

#include <pinion/runner.hpp>

#include "core/support/log.hpp"

namespace pinion::runner {

/// Warns of each saved field that is not described, and for which the rule that gives it axes has
/// probably not done what the model means.
void warn_of_doubtful_axes(const RunOptions& options, const Circuit& circuit, const Log& log);

}  // namespace pinion::runner
