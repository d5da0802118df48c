#pragma once

#include "actors/base/caf.hpp"
#include "actors/base/callbacks.hpp"
#include "actors/host/host_callbacks.hpp"

namespace pinion::actors {

/// Starts the actor that runs one of the user's functions. The actor answers each `RunCallback`
/// with `CallbackDone`, until the gate closes.
caf::actor spawn_callback_actor(caf::actor_system& system, bool shares_threads,
                                caf::actor_addr supervisor, HostCallback callback,
                                std::shared_ptr<CallbackGate> gate);

}  // namespace pinion::actors
