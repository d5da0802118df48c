#pragma once

#include <memory>
#include <pinion/runtime.hpp>

#include "actors/base/callbacks.hpp"
#include "actors/base/device_scheduler.hpp"
#include "actors/host/host_callbacks.hpp"
#include "actors/supervisor/profiler.hpp"

namespace pinion::actors {

/// Everything that a supervisor actor needs in order to start.
struct SupervisorSetup {
  SupervisorSetup(const Runtime& runtime, const Circuit& circuit, Compiled compiled);

  Compiled compiled;
  std::vector<CpuOperator> cpu_kernels;
  HostCallbacks callbacks;

  std::shared_ptr<DeviceScheduler> device_scheduler;
  std::shared_ptr<Profiler> profiler;
  /// Every call of a user's function goes through this gate.
  std::shared_ptr<CallbackGate> gate;
};

}  // namespace pinion::actors
