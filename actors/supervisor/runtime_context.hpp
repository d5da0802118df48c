#pragma once

#include <memory>
#include <mutex>
#include <pinion/runtime.hpp>

#include "actors/base/device_scheduler.hpp"
#include "actors/base/trace.hpp"
#include "opencl/executor/executor.hpp"

namespace caf {
class actor_system;
}

namespace pinion::actors {

/// The resources that the simulations of one `Runtime` share.
class RuntimeContext {
 public:
  explicit RuntimeContext(const Config& config)
      : scheduler_threads_(config.scheduler_threads),
        log_(config),
        trace_(config.trace.empty() ? nullptr : std::make_shared<Trace>(config.trace)),
        contexts_(config.context_sharing ? opencl::make_contexts() : nullptr) {}
  RuntimeContext(const RuntimeContext& other, caf::actor_system& borrowed)
      : log_(other.log_),
        trace_(other.trace_),
        contexts_(other.contexts_),
        system_(std::shared_ptr<void>(), &borrowed),
        device_scheduler_(other.device_scheduler_) {}
  static RuntimeContext& of(const Runtime& runtime) { return *runtime.context_; }

  /// Returns a runtime that shares all with this one, but launches with other switches.
  static Runtime with_config(Runtime runtime, Config config) {
    runtime.config_ = std::move(config);
    return runtime;
  }

  /// Returns a runtime that shares all with this one, but starts its actors in the given system.
  static Runtime in_system(Runtime runtime, caf::actor_system& system) {
    runtime.context_ = std::make_shared<RuntimeContext>(of(runtime), system);
    return runtime;
  }

  /// Returns the actor system, which starts on first use. It shuts down with the last pointer to
  /// it, once its actors have ended.
  std::shared_ptr<caf::actor_system> system();
  const std::shared_ptr<DeviceScheduler>& device_scheduler() const { return device_scheduler_; }
  const Log& log() const { return log_; }
  /// Returns null unless the `trace` switch is set.
  const std::shared_ptr<Trace>& trace() const { return trace_; }
  /// Returns null unless the `context-sharing` switch is set.
  const std::shared_ptr<opencl::Contexts>& contexts() const { return contexts_; }

 private:
  unsigned scheduler_threads_ = 0;
  Log log_;
  std::shared_ptr<Trace> trace_;
  std::shared_ptr<opencl::Contexts> contexts_;
  std::once_flag has_started_;
  std::shared_ptr<caf::actor_system> system_;
  std::shared_ptr<DeviceScheduler> device_scheduler_ = std::make_shared<DeviceScheduler>();
};

}  // namespace pinion::actors
