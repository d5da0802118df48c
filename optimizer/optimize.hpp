#pragma once

#include "core/circuit_data.hpp"
#include "optimizer/kernel_circuit.hpp"

namespace pinion::optimizer {

struct Options {
  bool optimize = true;
  /// The most steps that one launch may compute.
  std::int64_t most_steps = 1;
  /// How many ways of stepping to offer the tuner.
  std::size_t most_trials = 0;
};

KernelCircuit optimize(const detail::CircuitData& circuit, const Target& target,
                       const Options& options);

}  // namespace pinion::optimizer
