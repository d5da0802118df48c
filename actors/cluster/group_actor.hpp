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

/// Starts a device actor for each station, here or in a worker. Toward its supervisor, the actor
/// that it returns has the protocol of a single one.
caf::actor spawn_group(caf::actor_system& system, GroupSetup setup);

}  // namespace pinion::actors
