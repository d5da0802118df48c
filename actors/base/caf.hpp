// Includes CAF 0.17, and wraps the calls that differ in its later releases. CAF is slow to compile,
// so few files include this header.
#pragma once

#include <caf/actor.hpp>
#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/send.hpp>

#include "actors/base/protocol.hpp"

namespace pinion::actors {

/// Tells an actor to poll its device events, or that one of its timers has expired.
struct Wake {
  bool is_from_timer = false;
};

/// The phases that a builder actor is to prepare. The builder fills in the outcome, and sends this
/// back to its device actor.
struct Prepared {
  std::vector<PhaseId> phases;
  /// Whether the build answers a `BuildAhead`, rather than a waiting batch.
  bool is_ahead = false;
  double seconds = 0;
  std::string failure{};
  Spans spans{};
};

/// Tells an actor to end.
struct Quit {};

/// An actor system with its settings. Destroying it waits for its actors to end.
class OwnedSystem {
 public:
  /// With 0 threads, the scheduler has one for each core.
  explicit OwnedSystem(unsigned threads) : system_(configured(threads)) {}

  caf::actor_system& system() { return system_; }

 private:
  caf::actor_system_config& configured(unsigned threads) {
    if (threads == 0) threads = std::thread::hardware_concurrency();
    // The default policy, work stealing, polls with sleeps and takes five times as long to answer.
    settings_.set("scheduler.policy", caf::atom("sharing"))
        .set("scheduler.max-threads", std::int64_t{std::max(threads, 1U)})
        .set("scheduler.max-throughput", 16)
        .set("logger.verbosity", caf::atom("quiet"));
    return settings_;
  }

  caf::actor_system_config settings_;
  caf::actor_system system_;
};

/// Starts an actor on the shared scheduler threads if `shares_threads`, and otherwise on a thread
/// of its own.
template <class Actor, class... Arguments>
auto spawn(caf::actor_system& system, bool shares_threads, Arguments&&... arguments) {
  if (shares_threads) return system.spawn<Actor>(std::forward<Arguments>(arguments)...);
  return system.spawn<Actor, caf::detached>(std::forward<Arguments>(arguments)...);
}

/// Sends a message to an actor if it still exists. Code that can outlive an actor keeps only its
/// address, because one leaked handle to an actor with its own thread hangs the system's shutdown.
template <class Message>
void post(const caf::actor_addr& address, Message message) {
  if (const auto actor = caf::actor_cast<caf::actor>(address))
    caf::anon_send(actor, std::move(message));
}

}  // namespace pinion::actors

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::BuildAhead)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::RunCallback)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::DeviceEvent)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::DeviceFailed)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::CallbackDone)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::HaloMessages)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::Prepared)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::Quit)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::RunBatch)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::Wake)
