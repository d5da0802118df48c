// The supervisor with its whole protocol: the public one, and those of its link and its children.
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
