// The way to a supervisor actor, for code that does not include CAF.
#pragma once

#include <atomic>
#include <memory>

#include "actors/base/callbacks.hpp"
#include "actors/compile/compile.hpp"
#include "actors/host/host_callbacks.hpp"
#include "actors/supervisor/profiler.hpp"
#include "actors/supervisor/runtime_context.hpp"

namespace pinion::actors {

struct SupervisorSetup {
  SupervisorSetup(const Runtime& runtime, const Circuit& circuit, Compiled compiled);

  Compiled compiled;
  std::vector<CpuOperator> cpu_kernels;
  HostCallbacks callbacks;

  std::shared_ptr<DeviceScheduler> device_scheduler;
  std::shared_ptr<Profiler> profiler;
  /// All of the user's functions pass through it.
  std::shared_ptr<CallbackGate> gate;
};

struct SubscribeCallbackMessage {
  SubscribeMessage message;
  HostCallback callback;
};

/// Ends the simulation.
struct ReleaseMessage {};

struct LinkMessage {
  std::variant<Submission, StopMessage, WaitMessage, SubscribeCallbackMessage, UnsubscribeMessage,
               ReportMessage, MoveMessage, ReleaseMessage>
      message;
};

/// Owns a supervisor, and a share of the system that it runs in.
class SupervisorLink {
 public:
  SupervisorLink(std::shared_ptr<caf::actor_system> system, SupervisorSetup setup,
                 const Circuit& circuit);
  ~SupervisorLink();
  SupervisorLink(const SupervisorLink&) = delete;
  SupervisorLink& operator=(const SupervisorLink&) = delete;

  /// Starts a circuit that is already compiled, and resets it. If the device fails at that, it
  /// falls back on the next place.
  static Simulation launch(const Runtime& runtime, const Circuit& circuit, Compiled compiled,
                           const std::shared_ptr<const Checkpoint>& start = {});
  static const SupervisorLink& of(const Simulation& simulation) { return *simulation.link_; }

  void send(LinkMessage message) const;
  SubscriberId new_subscriber() { return ++subscribers_; }
  const std::vector<FieldInfo>& fields() const { return fields_; }
  /// The circuit as it was launched, for other devices.
  Compiled compile_for(const Placement& placement) const;
  const Profiler& profiler() const { return *profiler_; }

 private:
  struct Handle;

  std::shared_ptr<caf::actor_system> system_;
  Config config_;
  Log log_;
  Circuit circuit_;
  std::vector<FieldInfo> fields_;

  std::shared_ptr<CallbackGate> gate_;
  std::shared_ptr<Profiler> profiler_;
  std::unique_ptr<Handle> supervisor_;
  std::atomic<SubscriberId> subscribers_ = 0;
};

}  // namespace pinion::actors
