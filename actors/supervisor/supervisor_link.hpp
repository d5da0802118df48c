// A handle to a supervisor actor, for code that does not include CAF.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <pinion/pullback.hpp>

#include "actors/compile/compile.hpp"
#include "actors/supervisor/link_message.hpp"
#include "actors/supervisor/runtime_context.hpp"
#include "actors/supervisor/supervisor_setup.hpp"

namespace pinion::actors {

/// Owns a supervisor, and keeps the actor system in which it runs alive.
class SupervisorLink {
 public:
  /// What a simulation keeps between its gradients, which take turns.
  struct Gradients {
    std::mutex turn;
    std::optional<Pullback> latest;
  };

  SupervisorLink(const Runtime& runtime, SupervisorSetup setup, const Circuit& circuit);
  ~SupervisorLink();
  SupervisorLink(const SupervisorLink&) = delete;
  SupervisorLink& operator=(const SupervisorLink&) = delete;

  /// Starts and resets a circuit that is already compiled. If the device fails during that reset,
  /// it falls back to the next place.
  static Simulation launch(const Runtime& runtime, const Circuit& circuit, Compiled compiled,
                           const std::shared_ptr<const Checkpoint>& start = {});
  static const SupervisorLink& of(const Simulation& simulation) { return *simulation.link_; }

  void send(LinkMessage message) const;
  SubscriberId new_subscriber() { return ++subscribers_; }
  const std::vector<FieldInfo>& fields() const { return fields_; }
  /// Compiles the circuit, as it was when launched, for other devices.
  Compiled compile_for(const Placement& placement) const;
  /// Notes that the simulation has moved.
  void set_placement(const Placement& placement);
  /// Returns a runtime that launches where the simulation is now, and in its precision.
  Runtime runtime() const;
  const Circuit& circuit() const { return circuit_; }
  Gradients& gradients() { return gradients_; }
  /// Returns a token for the next call of `request_stop`.
  std::stop_token stop_token() const;
  void request_stop();
  const Profiler& profiler() const { return *profiler_; }

 private:
  struct Handle;

  std::shared_ptr<caf::actor_system> system_;
  Runtime runtime_;
  /// Guards `config_` and `stop_`.
  mutable std::mutex mutex_;
  Config config_;
  std::stop_source stop_;
  Log log_;
  Circuit circuit_;
  std::vector<FieldInfo> fields_;

  std::shared_ptr<CallbackGate> gate_;
  std::shared_ptr<Profiler> profiler_;
  std::unique_ptr<Handle> supervisor_;
  std::atomic<SubscriberId> subscribers_ = 0;
  Gradients gradients_;
};

}  // namespace pinion::actors
