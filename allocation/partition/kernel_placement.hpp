#pragma once

#include "allocation/partition/layout.hpp"

namespace pinion::allocation {

/// Assigns each task, undivided, to the member on which it would finish soonest.
Layout lay_out_kernels(const optimizer::KernelCircuit& circuit, const Members& members);

}  // namespace pinion::allocation
