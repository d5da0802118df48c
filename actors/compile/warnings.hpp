#pragma once

#include "actors/compile/compiled.hpp"

namespace pinion::actors {

/// Logs the warnings about a compiled circuit, and the explanations that the switches ask for.
void warn_and_explain(const Compiled& compiled, const detail::CircuitData& circuit);

}  // namespace pinion::actors
