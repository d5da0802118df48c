// The supervisor as a typed actor, for services that run CAF 0.17 themselves. Link
// `Pinion::supervisor`. docs/how-to/embedding.md describes the protocol.
#pragma once

#include <caf/actor_system.hpp>
#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/error.hpp>
#include <caf/typed_actor.hpp>
#include <cstdint>
#include <pinion/request.hpp>
#include <pinion/runtime.hpp>
#include <string>
#include <vector>

namespace pinion {

/// An actor that is sent the samples of a subscription. It gets more only once it has answered.
using SubscriberActor = caf::typed_actor<caf::reacts_to<Reply>>;

/// The messages that a supervisor takes, besides `Request`.
namespace messages {

/// Ends the run and cancels all pending steps.
struct Stop {};
/// Asks for a reply once the background run, if there is one, has ended.
struct Wait {};
struct GetStatus {};
struct GetFields {};

struct Fields {
  std::vector<FieldInfo> all;
};

/// Starts a subscription, which lasts until it is cancelled or the subscriber ends.
struct Subscribe {
  std::vector<Recording> recordings;
  SubscriberActor subscriber;
};

/// The answer to `Subscribe`. Sending it back cancels the subscription.
struct Unsubscribe {
  std::uint64_t number;
};

}  // namespace messages

using Supervisor =
    caf::typed_actor<caf::replies_to<Request>::with<Reply>,
                     caf::replies_to<messages::Stop>::with<Reply>,
                     caf::replies_to<messages::Wait>::with<Reply>,
                     caf::replies_to<messages::GetStatus>::with<Status>,
                     caf::replies_to<messages::GetFields>::with<messages::Fields>,
                     caf::replies_to<messages::Subscribe>::with<messages::Unsubscribe>,
                     caf::reacts_to<messages::Unsubscribe>>;

/// Plans a circuit on the calling thread, and throws whatever `Runtime::describe` would. It then
/// starts the simulation's actors in `system`, and sends them a reset. The actors end with the last
/// handle, or on an exit message. The runtime supplies the switches and schedules the device's
/// time, but starts no actor system of its own for this.
Supervisor spawn_supervisor(caf::actor_system& system, const Runtime& runtime,
                            const Circuit& circuit);

/// The codes of a supervisor's errors, whose category is the atom "pinion".
enum class ErrorCode : std::uint8_t {
  bad_input = 1,  ///< The request was refused, and changed nothing.
  failed = 2,
};

/// Returns the text of a supervisor's error, or CAF's own text for any other error.
std::string message_of(const caf::error& error);

}  // namespace pinion

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::Reply)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::Request)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::Status)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::messages::Fields)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::messages::GetFields)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::messages::GetStatus)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::messages::Stop)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::messages::Subscribe)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::messages::Unsubscribe)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::messages::Wait)
