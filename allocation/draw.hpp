#pragma once

#include <pinion/circuit_graph.hpp>

#include "optimizer/kernel/kernel_circuit.hpp"

namespace pinion::allocation {

CircuitGraph draw(const optimizer::KernelCircuit& circuit);

}  // namespace pinion::allocation
