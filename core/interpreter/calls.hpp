#pragma once

#include "core/interpreter/values.hpp"

namespace pinion::interpreter {

/// Returns the planes of a call's outputs, in double precision. Only the calls that define an
/// operator have a version here. The others are faster ways to what an expression defines, or a
/// user's code.
std::vector<ir::Numbers> evaluate_call(const ir::Call& call, const std::vector<Values>& operands);

}  // namespace pinion::interpreter
