// Includes CAF, and wraps the calls that differ between its releases 0.17 and 1.1. CAF is slow to
// compile, so few files include this header.
#pragma once

#include <caf/actor.hpp>
#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/send.hpp>
#if CAF_MAJOR_VERSION > 0
#include <caf/anon_mail.hpp>
#include <caf/init_global_meta_objects.hpp>
#endif

#include "actors/base/link_message.hpp"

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

/// Tells an actor to call a function of its own, which another thread may not call.
struct Invoke {
  std::function<void()> function;
};

/// Tells an actor to end.
struct Quit {};

/// Sets a system's scheduler and silences its log. With 0 threads, it has one for each core.
caf::actor_system_config& configure(caf::actor_system_config& settings, unsigned threads);

/// An actor system with its settings. Destroying it waits for its actors to end.
class OwnedSystem {
 public:
  explicit OwnedSystem(unsigned threads) : system_(configure(settings_, threads)) {}

  caf::actor_system& system() { return system_; }

 private:
  caf::actor_system_config settings_;
  caf::actor_system system_;
};

/// An actor whose system waits for `clean_up`. CAF 1.1 counts an actor as ended before it calls
/// `on_exit`, so the system could be destroyed while that starts or releases other actors.
class Actor : public caf::event_based_actor {
 public:
  explicit Actor(caf::actor_config& config);

  void on_exit() final;

 protected:
  /// Is called once when the actor ends, and must drop its handles to actors.
  virtual void clean_up() = 0;

 private:
  /// Counts as one more running actor until it is reset.
  std::shared_ptr<void> running_;
};

/// Calls a function when an actor ends, unless this object is destroyed first. The call comes on
/// that actor's thread, or at once if it has already ended. Unlike CAF's own monitors, this works
/// alike in each release, and leaves nothing behind in an actor that lives on.
class Monitor {
 public:
  Monitor(const caf::actor_addr& actor, std::function<void()> on_end);
  ~Monitor();
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;

 private:
  caf::actor_addr actor_;
};

/// Starts an actor on the shared scheduler threads if `shares_threads`, and otherwise on a thread
/// of its own.
template <class Kind, class... Arguments>
auto spawn(caf::actor_system& system, bool shares_threads, Arguments&&... arguments) {
  if (shares_threads) return system.spawn<Kind>(std::forward<Arguments>(arguments)...);
  return system.spawn<Kind, caf::detached>(std::forward<Arguments>(arguments)...);
}

/// Sends a message that has no sender.
template <class Handle, class Message>
void post(const Handle& actor, Message message) {
#if CAF_MAJOR_VERSION == 0
  caf::anon_send(actor, std::move(message));
#else
  caf::anon_mail(std::move(message)).send(actor);
#endif
}

/// Sends a message to an actor if it still exists. Code that can outlive an actor keeps only its
/// address, because one leaked handle to an actor with its own thread hangs the system's shutdown.
template <class Message>
void post(const caf::actor_addr& address, Message message) {
  if (const auto actor = caf::actor_cast<caf::actor>(address)) post(actor, std::move(message));
}

/// Makes an actor get a `Wake` from a timer.
inline void wake_after(caf::event_based_actor& self, std::chrono::nanoseconds delay) {
#if CAF_MAJOR_VERSION == 0
  self.delayed_send(&self, delay, Wake{true});
#else
  self.mail(Wake{true}).delay(delay).send(&self);
#endif
}

/// Sends a request without a time limit, and returns CAF's handle to its answer.
template <class Self, class Handle, class Message>
auto request_from(Self& self, const Handle& actor, Message message) {
#if CAF_MAJOR_VERSION == 0
  return self.request(actor, caf::infinite, std::move(message));
#else
  return self.mail(std::move(message)).request(actor, caf::infinite);
#endif
}

/// Returns a behaviour that also ignores errors. CAF sends an actor one if the receiver of its
/// answer has no handler for that, and by default the actor then ends.
inline caf::behavior ignoring_errors([[maybe_unused]] caf::event_based_actor& self,
                                     const caf::message_handler& handlers) {
  const auto ignore = [](caf::error&) {};
#if CAF_MAJOR_VERSION == 0
  self.set_error_handler(ignore);
  return handlers;
#else
  return handlers.or_else(ignore);
#endif
}

}  // namespace pinion::actors

// The type IDs from 9050 on are in pinion/supervisor.hpp.
#if CAF_MAJOR_VERSION == 0
#define PINION_MESSAGE(type) CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::type)
#else
#define PINION_MESSAGE(type)                          \
  CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::type) \
  CAF_ADD_TYPE_ID(pinion_actors, (pinion::actors::type))
CAF_BEGIN_TYPE_ID_BLOCK(pinion_actors, 9000)
#endif

PINION_MESSAGE(BuildAhead)
PINION_MESSAGE(CallbackDone)
PINION_MESSAGE(DeviceEvent)
PINION_MESSAGE(DeviceFailed)
PINION_MESSAGE(Disconnected)
PINION_MESSAGE(HaloMessages)
PINION_MESSAGE(HaloRoutes)
PINION_MESSAGE(Invoke)
PINION_MESSAGE(LinkMessage)
PINION_MESSAGE(Prepared)
PINION_MESSAGE(Quit)
PINION_MESSAGE(Received)
PINION_MESSAGE(RunBatch)
PINION_MESSAGE(RunCallback)
PINION_MESSAGE(Wake)

#if CAF_MAJOR_VERSION > 0
CAF_END_TYPE_ID_BLOCK(pinion_actors)
#endif
#undef PINION_MESSAGE
