// Runs one of the computations of a gradient as a simulation, and passes planes in and out by slot.
#pragma once

#include <pinion/gradient.hpp>
#include <pinion/runtime.hpp>

#include "actors/compile/compiled.hpp"
#include "core/adjoint/plane_circuit.hpp"
#include "core/adjoint/run.hpp"

namespace pinion::actors {

using Plane = std::shared_ptr<const detail::StoredPlane>;
using Planes = std::map<std::uint32_t, Plane>;

/// What all simulations of one gradient share.
struct GradientSetup {
  Runtime runtime;
  Config config;
  const detail::CircuitData& circuit;
  std::shared_ptr<opencl::Contexts> contexts;
};

class PlaneSimulation {
 public:
  /// Compiles the computation, but builds and allocates nothing until the first request.
  PlaneSimulation(const GradientSetup& setup, const adjoint::Assignments& assignments,
                  adjoint::Computed when, bool takes_single_steps);

  const Compiled& compiled() const { return compiled_; }
  /// Returns the cost model's time for some steps in one request.
  double expected_seconds(std::int64_t steps) const;
  double build_seconds() const;

  /// Makes the next request start afresh, and gives it those of these planes that it reads.
  void begin(const Planes& planes);
  /// Gives the next request a plane, if the simulation reads or carries that slot.
  void write(std::uint32_t slot, const Plane& plane);
  /// Sends a request, with what has been written since the last. Its `kept` are those of `keeps`.
  Future<Reply> submit(Request request, const std::vector<std::uint32_t>& keeps = {});
  /// Cancels the steps that remain, and waits until the device no longer reads any plane.
  void stop() const;

 private:
  const GradientSetup& setup_;
  adjoint::PlaneCircuit circuit_;
  Compiled compiled_;
  std::optional<Simulation> simulation_;
  Request unsent_;
};

/// Returns the planes of a reply to `submit`, by their slots.
Planes kept_planes(const Reply& reply, const std::vector<std::uint32_t>& keeps);

/// Waits for a reply.
using Await = std::function<Reply(Future<Reply>&)>;

/// Computes some planes from others. A result that is just an input needs no simulation.
class PlaneFunction {
 public:
  PlaneFunction(const GradientSetup& setup, const adjoint::Assignments& assignments,
                adjoint::Computed when);

  PlaneSimulation* simulation() { return simulation_ ? &*simulation_ : nullptr; }
  Planes operator()(const Planes& inputs, std::int64_t time, const Await& await);

 private:
  adjoint::Computed when_;
  /// For each result that is an input, that input's slot.
  std::map<std::uint32_t, std::uint32_t> passed_;
  std::vector<std::uint32_t> computed_;
  std::optional<PlaneSimulation> simulation_;
};

}  // namespace pinion::actors
