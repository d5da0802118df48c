#pragma once

#include "actors/compile/compiled.hpp"

namespace pinion::actors {

/// Chooses the device and makes the plan. Refuses a circuit that does not fit.
Compiled compile(const Circuit& circuit, const Config& config, const Log& log);
inline Compiled compile(const Circuit& circuit, const Config& config) {
  return compile(circuit, config, Log(config));
}

/// The same for the next place, with a warning that gives the reason.
Compiled fall_back(const Circuit& circuit, const Compiled& failed, const std::string& reason);

}  // namespace pinion::actors
