// Matches checkpoints to the fields of a plan.
#pragma once

#include <pinion/checkpoint.hpp>

#include "allocation/plan.hpp"

namespace pinion::actors {

/// Returns the numbers of the fields that a checkpoint holds.
std::vector<std::uint32_t> stored_fields(const optimizer::KernelCircuit& circuit);

/// Throws unless the checkpoint has exactly the circuit's stored fields and its precision. The
/// error names the first difference.
void check_fit(const Checkpoint& checkpoint, const optimizer::KernelCircuit& circuit);

}  // namespace pinion::actors
