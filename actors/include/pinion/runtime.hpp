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

/// What simulations share: the switches, an actor system, and turns on the device. Any thread may
/// call it, and copies share all three.
class Runtime {
 public:
  explicit Runtime(Config config = {});

  /// Compiles a circuit and resets it. Later changes to the circuit do not reach the simulation.
  Simulation launch(const Circuit& circuit) const;
  /// The same, but it starts from a checkpoint, unless that is null.
  Simulation launch(const Circuit& circuit, std::shared_ptr<const Checkpoint> start) const;

  /// For people: the device, fields, kernels and memory that `launch` would use. It refuses what
  /// `launch` would, but builds and allocates nothing.
  std::string describe(const Circuit& circuit) const;
  /// The same as a graph.
  CircuitGraph graph(const Circuit& circuit) const;

  const Config& config() const { return config_; }

 private:
  friend actors::RuntimeContext;

  Config config_;
  std::shared_ptr<actors::RuntimeContext> context_;
};

}  // namespace pinion
