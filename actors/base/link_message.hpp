// The messages that a `SupervisorLink` sends to its supervisor.
#pragma once

#include "actors/base/protocol.hpp"

namespace pinion::actors {

/// Subscribes a function, for which the supervisor starts a callback actor. A subscriber that is an
/// actor itself has none.
struct SubscribeCallbackMessage {
  SubscribeMessage message;
  HostCallback callback;
};

/// Ends the simulation.
struct ReleaseMessage {};

struct LinkMessage {
  std::variant<Submission, RunForMessage, StopMessage, WaitMessage, CancelMessage, HoldMessage,
               SubscribeCallbackMessage, UnsubscribeMessage, ReportMessage, MoveMessage,
               ReleaseMessage>
      message;
};

}  // namespace pinion::actors
