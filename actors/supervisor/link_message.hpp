// The messages that a `SupervisorLink` sends to its supervisor.
#pragma once

#include "actors/host/host_callbacks.hpp"

namespace pinion::actors {

/// Subscribes a function, for which the supervisor starts a callback actor.
struct SubscribeCallbackMessage {
  SubscribeMessage message;
  HostCallback callback;
};

/// Ends the simulation.
struct ReleaseMessage {};

struct LinkMessage {
  std::variant<Submission, RunForMessage, StopMessage, WaitMessage, SubscribeCallbackMessage,
               UnsubscribeMessage, ReportMessage, MoveMessage, ReleaseMessage>
      message;
};

}  // namespace pinion::actors
