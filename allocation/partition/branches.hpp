#pragma once

#include "allocation/partition/layout.hpp"

namespace pinion::allocation {

/// Gives each task, whole, to the member on which it would end soonest.
Layout lay_out_kernels(const optimizer::KernelCircuit& circuit, const Members& members);

}  // namespace pinion::allocation
