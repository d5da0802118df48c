#pragma once

#include "actors/base/caf.hpp"
#include "actors/cluster/spread.hpp"

namespace pinion::actors {

struct TeamSetup {
  Config switches;
  Log log;
  caf::actor_addr supervisor;
  std::uint64_t generation;
  std::shared_ptr<const Spread> spread;
};

/// Starts a device actor for each station, here or in a worker. Toward its supervisor, the actor
/// that it returns has the protocol of a single one.
caf::actor spawn_team(caf::actor_system& system, TeamSetup setup);

}  // namespace pinion::actors
