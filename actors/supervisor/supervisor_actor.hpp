// The supervisor actor with its full protocol: the public messages, and those from its link, its
// device actor and its callback actors.
#pragma once

#include <pinion/supervisor.hpp>

#include "actors/base/caf.hpp"
#include "actors/supervisor/link_message.hpp"
#include "actors/supervisor/supervisor_setup.hpp"

namespace pinion::actors {

using SupervisorHandle =
    Supervisor::extend<caf::reacts_to<LinkMessage>, caf::reacts_to<DeviceEvent>,
                       caf::reacts_to<CallbackDone>>;

SupervisorHandle spawn_supervisor(caf::actor_system& system, SupervisorSetup setup);

}  // namespace pinion::actors

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::LinkMessage)
