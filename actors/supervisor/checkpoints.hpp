// Between checkpoints and the fields of a plan.
#pragma once

#include <pinion/checkpoint.hpp>

#include "allocation/plan.hpp"

namespace pinion::actors {

/// The numbers of the fields that a checkpoint holds.
std::vector<std::uint32_t> stored_fields(const optimizer::KernelCircuit& circuit);

/// Throws, with the first difference, unless it has just those fields, and the circuit's precision.
void check_fit(const Checkpoint& checkpoint, const optimizer::KernelCircuit& circuit);

}  // namespace pinion::actors
