#pragma once

#include "actors/compile/compiled.hpp"

namespace pinion::actors {

/// Chooses the device and makes the plan. Throws if the circuit does not fit in memory.
Compiled compile(const Circuit& circuit, const Config& config, const Log& log);
inline Compiled compile(const Circuit& circuit, const Config& config) {
  return compile(circuit, config, Log(config));
}

/// Compiles again for the first of `failed.fallbacks`, and logs a warning that gives the reason.
Compiled fall_back(const Circuit& circuit, const Compiled& failed, const std::string& reason);

}  // namespace pinion::actors
