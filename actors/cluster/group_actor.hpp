// The actor that runs a `DeviceGroup`, and carries its messages to and from the members.
#pragma once

#include "actors/base/caf.hpp"
#include "actors/cluster/distribution.hpp"

namespace pinion::actors {

struct GroupSetup {
  Config switches;
  Log log;
  caf::actor_addr supervisor;
  std::uint64_t generation;
  std::shared_ptr<const Distribution> distribution;
};

/// Starts a device actor for each device of the distribution, in this process or in a worker. To
/// its supervisor, the returned actor behaves like a single device actor.
caf::actor spawn_group(caf::actor_system& system, GroupSetup setup);

}  // namespace pinion::actors
