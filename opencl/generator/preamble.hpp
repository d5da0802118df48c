// The types and functions that generated kernels use, and that a program defines before them.
#pragma once

#include <array>

#include "core/ir/op.hpp"
#include "opencl/generator/dialect.hpp"

namespace pinion::opencl {

/// Spells a maths function of operands of a dialect's vector type, as a call that is not inlined.
std::string call_of(ir::Op op, const Dialect& dialect, const std::array<std::string, 3>& operands);

/// Returns the definitions of the types and functions that the source `kernels` uses.
std::string preamble(const optimizer::Target& target, const std::string& kernels);

}  // namespace pinion::opencl
