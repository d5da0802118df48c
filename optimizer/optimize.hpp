#pragma once

#include "core/circuit_data.hpp"
#include "optimizer/kernel_circuit.hpp"
#include "optimizer/options.hpp"

namespace pinion::optimizer {

KernelCircuit optimize(const detail::CircuitData& circuit, const Target& target,
                       const Options& options);

}  // namespace pinion::optimizer
