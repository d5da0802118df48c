// Detects circuits that a buffer-sharing bug in old releases of Cog could affect.
#pragma once

#include <string>
#include <vector>

#include "core/circuit/circuit_data.hpp"

namespace pinion::allocation {

/// Returns a warning for each CPU kernel to which Cog 4.1.47 to 4.3.5 could give a buffer that was
/// still being read. Those releases assumed that a kernel launched earlier had finished, which is
/// true on the device's queue, but not for a CPU kernel's upload.
std::vector<std::string> find_legacy_sharing(const detail::CircuitData& circuit);

}  // namespace pinion::allocation
