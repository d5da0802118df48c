#pragma once

#include "allocation/partition/layout.hpp"

namespace pinion::allocation {

/// Cuts each large plane into slabs along its first axis. `fractions` has each member's part of the
/// rows, and adds up to 1.
Layout lay_out_slabs(const optimizer::KernelCircuit& circuit, const Members& members,
                     const std::vector<double>& fractions);

}  // namespace pinion::allocation
