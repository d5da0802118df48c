#pragma once

#include <memory>
#include <pinion/circuit.hpp>
#include <pinion/config.hpp>
#include <pinion/simulation.hpp>
#include <string>

namespace pinion {

namespace actors {
class ActorSystem;
}

/// An actor system, and the switches for the simulations that run in it.
class Runtime {
 public:
  explicit Runtime(Config config = {});

  /// Compiles a circuit and resets it. Later changes to the circuit do not reach the simulation.
  Simulation launch(const Circuit& circuit) const;

  /// For people: the device, fields, kernels and memory that `launch` would use. It refuses what
  /// `launch` would, but builds and allocates nothing.
  std::string describe(const Circuit& circuit) const;

  const Config& config() const { return config_; }

 private:
  Config config_;
  std::shared_ptr<actors::ActorSystem> system_;
};

}  // namespace pinion
