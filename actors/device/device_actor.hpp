#pragma once

#include "actors/base/caf.hpp"
#include "actors/base/device_scheduler.hpp"
#include "actors/device/shard_executor.hpp"
#include "opencl/executor/executor.hpp"

namespace pinion::actors {

struct DeviceSetup {
  bool shares_threads;
  caf::actor_addr supervisor;
  std::uint64_t generation;
  std::shared_ptr<const Plan> plan;
  std::shared_ptr<Executor> executor;
  std::shared_ptr<DeviceScheduler> device_scheduler;
  bool is_traced;
  /// For a member of a device group, this points to the same object as `executor`.
  ShardExecutor* shard_executor = nullptr;
};

/// Starts the actor that owns an executor. The actor answers with `DeviceEvent`, and ends after a
/// failure.
caf::actor spawn_device(caf::actor_system& system, DeviceSetup setup);

struct MemberSetup {
  Config config;
  Log log;
  caf::actor_addr parent;
  std::uint32_t member;
  std::shared_ptr<const Plan> shard;
  opencl::Device device;
  std::shared_ptr<opencl::Contexts> contexts;
};

/// Starts the device actor of a group's member. The actor needs `HaloRoutes` before its first
/// batch, and also takes `HaloMessages`.
caf::actor spawn_member(caf::actor_system& system, const MemberSetup& setup);

}  // namespace pinion::actors
