#pragma once

#include <map>

#include "core/circuit/value.hpp"

namespace pinion::language {

/// Returns the names that only the solver library has, with which it inspects its arguments.
std::map<std::string, Value> solver_helpers(Circuit& circuit);

}  // namespace pinion::language
