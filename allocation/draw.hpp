#pragma once

#include <pinion/circuit_graph.hpp>

#include "optimizer/kernel/kernel_circuit.hpp"

namespace pinion::allocation {

/// Returns the graph of fields and kernels that the viewer and Graphviz draw.
CircuitGraph draw(const optimizer::KernelCircuit& circuit);

}  // namespace pinion::allocation
