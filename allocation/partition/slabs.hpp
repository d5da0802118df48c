#pragma once

#include "allocation/partition/layout.hpp"

namespace pinion::allocation {

/// Cuts each large plane along its first axis. The fractions, one for each member, add up to 1.
Layout lay_out_slabs(const optimizer::KernelCircuit& circuit, const Members& members,
                     const std::vector<double>& fractions);

}  // namespace pinion::allocation
