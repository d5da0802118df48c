// CAF 0.17, and the calls that differ in its later releases. It is slow to compile, so few files
// include it.
#pragma once

#include <caf/actor.hpp>
#include <caf/actor_system.hpp>
#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/send.hpp>

#include "actors/base/protocol.hpp"

namespace pinion::actors {

/// Tells an actor to look at its events, or its clock.
struct Wake {
  bool is_from_timer = false;
};

/// From a builder to its device actor.
struct Prepared {
  std::vector<PhaseId> phases;
  bool is_ahead = false;
  double seconds = 0;
  std::string failure{};
  Spans spans{};
};

/// Ends an actor.
struct Quit {};

template <class Settings>
void configure_scheduler(Settings& settings, std::int64_t threads) {
  // The default policy, work stealing, polls with sleeps, and takes five times as long to answer.
  settings.set("scheduler.policy", caf::atom("sharing"))
      .set("scheduler.max-threads", threads)
      .set("scheduler.max-throughput", 16)
      .set("logger.verbosity", caf::atom("quiet"));
}

/// Starts an actor with a thread of its own, or on the scheduler's.
template <class Actor, class... Arguments>
auto spawn(caf::actor_system& system, bool shares_threads, Arguments&&... arguments) {
  if (shares_threads) return system.spawn<Actor>(std::forward<Arguments>(arguments)...);
  return system.spawn<Actor, caf::detached>(std::forward<Arguments>(arguments)...);
}

/// Sends to an actor if it still exists. Whatever can outlive an actor keeps only its address: one
/// leaked handle to an actor that has its own thread hangs the system's shutdown.
template <class Message>
void post(const caf::actor_addr& address, Message message) {
  if (const auto actor = caf::actor_cast<caf::actor>(address))
    caf::anon_send(actor, std::move(message));
}

}  // namespace pinion::actors

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::BuildAhead)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::RunCallback)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::DeviceEvent)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::CallbackDone)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::HaloMessages)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::Prepared)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::Quit)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::RunBatch)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::Wake)
