#pragma once

#include <memory>
#include <pinion/circuit.hpp>
#include <pinion/circuit_graph.hpp>
#include <pinion/config.hpp>
#include <pinion/simulation.hpp>
#include <string>

namespace pinion {

namespace actors {
class RuntimeContext;
}

/// Holds what simulations share: the switches, an actor system, and the scheduler that divides the
/// device's time. Copies share all three. Any thread may call it.
class Runtime {
 public:
  /// With the `mpi` switch, this returns only on rank 0. Any other rank lends its devices until the
  /// job ends, and then exits.
  explicit Runtime(Config config = {});

  /// Compiles a circuit and resets it. Later changes to the circuit do not reach the simulation.
  Simulation launch(const Circuit& circuit) const;
  /// Like `launch(circuit)`, but starts from the checkpoint `start` unless that is null.
  Simulation launch(const Circuit& circuit, std::shared_ptr<const Checkpoint> start) const;

  /// Returns a human-readable account of the device, fields, kernels and memory that `launch` would
  /// use. It refuses the circuits that `launch` would, but builds and allocates nothing.
  std::string describe(const Circuit& circuit) const;
  /// Returns the fields and kernels that `launch` would use, as a graph.
  CircuitGraph graph(const Circuit& circuit) const;

  const Config& config() const { return config_; }

 private:
  friend actors::RuntimeContext;

  Config config_;
  std::shared_ptr<actors::RuntimeContext> context_;
};

}  // namespace pinion
