#pragma once

#include "actors/caf.hpp"
#include "actors/turns.hpp"

namespace pinion::actors {

struct DeviceSetup {
  bool shares_threads;
  caf::actor_addr supervisor;
  std::uint64_t generation;
  std::shared_ptr<const Plan> plan;
  std::shared_ptr<Executor> executor;
  std::shared_ptr<Turns> turns;
  bool is_traced;
};

/// Starts the actor that owns an executor. It answers with `FromDevice`, and ends after a failure.
caf::actor spawn_device(caf::actor_system& system, DeviceSetup setup);

}  // namespace pinion::actors
