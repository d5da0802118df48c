#pragma once

#include "core/circuit/circuit_data.hpp"
#include "optimizer/kernel/kernel_circuit.hpp"
#include "optimizer/kernel/options.hpp"

namespace pinion::optimizer {

/// Compiles a circuit to tiled kernels and the phases that launch them. It is a pure function.
KernelCircuit optimize(const detail::CircuitData& circuit, const Target& target,
                       const Options& options);

}  // namespace pinion::optimizer
