#pragma once

#include <string>
#include <vector>

#include "core/circuit/circuit_data.hpp"

namespace pinion::allocation {

/// One warning for each CPU kernel to which Cog 4.1.47 to 4.3.5 could give a buffer that was still
/// being read. Those releases took a kernel that was launched earlier to have finished, which
/// holds for the device's queue, but not for a CPU kernel's upload.
std::vector<std::string> find_legacy_sharing(const detail::CircuitData& circuit);

}  // namespace pinion::allocation
