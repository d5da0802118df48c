#pragma once

#include "actors/base/caf.hpp"
#include "actors/base/callbacks.hpp"
#include "actors/host/hosts.hpp"

namespace pinion::actors {

/// Starts the actor of a user's function. It answers each `CallHost` with `HostDone`, until the
/// gate closes.
caf::actor spawn_host(caf::actor_system& system, bool shares_threads, caf::actor_addr supervisor,
                      Host host, std::shared_ptr<Gate> gate);

}  // namespace pinion::actors
