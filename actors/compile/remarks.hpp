#pragma once

#include "actors/compile/compile.hpp"

namespace pinion::actors {

/// Gives the warnings about a compiled circuit, and the explanations that the switches ask for.
void remark_on(const Compiled& compiled, const detail::CircuitData& circuit);

}  // namespace pinion::actors
