// The supervisor as a typed actor, for services that run CAF 0.17 or 1.1 themselves. Link
// `Pinion::supervisor`. docs/how-to/embedding.md describes the protocol.
#pragma once

#include <algorithm>
#include <array>
#include <caf/actor_addr.hpp>
#include <caf/actor_system.hpp>
#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/error.hpp>
#include <caf/typed_actor.hpp>
#include <concepts>
#include <cstdint>
#include <optional>
#include <pinion/request.hpp>
#include <pinion/runtime.hpp>
#include <string>
#include <string_view>
#include <vector>

// The tag becomes part of a function's name in the library. A program that was compiled with
// another CAF than Pinion was then fails to link, instead of crashing.
#if CAF_MAJOR_VERSION == 0 && CAF_MINOR_VERSION == 17
#define PINION_CAF_TAG [[gnu::abi_tag("caf_0_17")]]
#elif CAF_MAJOR_VERSION == 1 && CAF_MINOR_VERSION == 1
#define PINION_CAF_TAG [[gnu::abi_tag("caf_1_1")]]
#include <caf/is_error_code_enum.hpp>
#include <caf/result.hpp>
#else
#error "Pinion's supervisor needs CAF 0.17 or 1.1"
#endif

namespace pinion {

namespace detail {

/// A message and its answer, in the notation of this release of CAF.
#if CAF_MAJOR_VERSION == 0
template <class Message, class Answer = void>
using Handles = typename caf::replies_to<Message>::template with<Answer>;
#else
template <class Message, class Answer = void>
using Handles = caf::result<Answer>(Message);
#endif

}  // namespace detail

/// An actor that is sent the samples of a subscription, and the simulation's failures. It gets more
/// only once it has answered.
using SubscriberActor = caf::typed_actor<detail::Handles<Reply>>;

/// The messages that a supervisor takes, besides `Request`.
namespace messages {

/// Ends the run, and cancels all pending steps and gradients.
struct Stop {};
/// Asks for a reply once the background run, if there is one, has ended.
struct Wait {};

/// Cancels some requests of one sender. The answer has the time reached, the steps that those
/// requests have taken, and whether any of them was cut short.
struct Cancel {
  /// The `id` of a `Request`, `Move` or `GetGradient`. Without it, all are cancelled.
  std::optional<std::uint64_t> id{};
  /// The actor that sent them, if it is not the sender of this message.
  caf::actor_addr sender{};
};

struct GetStatus {};
struct GetFields {};
struct GetProfile {};
struct GetGraph {};

struct Fields {
  std::vector<FieldInfo> all;
};

/// Does what `Simulation::move_to` does.
struct Move {
  Placement placement{};
  std::uint64_t id = 0;
};

/// Does what `Simulation::gradient` does, on a thread of its own.
struct GetGradient {
  std::int64_t steps = 0;
  std::string loss{};
  std::vector<std::string> wrt{};
  GradientOptions options{};
  std::uint64_t id = 0;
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

/// Asks for a `SimulationFailure` message at each failure, and at once if the simulation needs a
/// reset now. Like a CAF monitor, a watch keeps neither actor alive.
struct Watch {
  /// The actor to tell, if it is not the sender of this message.
  caf::actor_addr watcher{};
};

struct Unwatch {
  caf::actor_addr watcher{};
};

}  // namespace messages

using Supervisor = caf::typed_actor<
    detail::Handles<Request, Reply>, detail::Handles<messages::Stop, Reply>,
    detail::Handles<messages::Wait, Reply>, detail::Handles<messages::GetStatus, Status>,
    detail::Handles<messages::GetFields, messages::Fields>,
    detail::Handles<messages::Subscribe, messages::Unsubscribe>,
    detail::Handles<messages::Unsubscribe>, detail::Handles<messages::Cancel, Reply>,
    detail::Handles<messages::Watch>, detail::Handles<messages::Unwatch>,
    detail::Handles<messages::GetProfile, Profile>,
    detail::Handles<messages::GetGraph, CircuitGraph>, detail::Handles<messages::Move, Reply>,
    detail::Handles<messages::GetGradient, Gradient>>;

/// Plans a circuit on the calling thread, and throws whatever `Runtime::describe` would. It then
/// starts the simulation's actors in `system`, and sends them a reset. The actors end with the last
/// handle, or on an exit message. The runtime supplies the switches and schedules the device's
/// time, but starts no actor system of its own for this.
PINION_CAF_TAG Supervisor spawn_supervisor(caf::actor_system& system, const Runtime& runtime,
                                           const Circuit& circuit);

/// The codes of a supervisor's errors. Their category is the atom "pinion" in CAF 0.17, and this
/// type's ID in CAF 1.1.
enum class ErrorCode : std::uint8_t {
  bad_input = 1,  ///< The request was refused, and changed nothing.
  failed = 2,
  cancelled = 3,  ///< A gradient or a move was cancelled.
};

/// Returns the code of a supervisor's error, or nothing for any other error.
PINION_CAF_TAG std::optional<ErrorCode> code_of(const caf::error& error);
/// Returns the text of a supervisor's error, or CAF's own text for any other error.
std::string message_of(const caf::error& error);

#if CAF_MAJOR_VERSION > 0
/// Lets CAF print a supervisor's error, and send it to another process.
template <class Inspector>
bool inspect(Inspector& inspector, ErrorCode& code) {
  constexpr std::array<std::string_view, 4> names{"", "bad_input", "failed", "cancelled"};
  const auto get = [&] { return std::string(names.at(static_cast<std::size_t>(code))); };
  const auto set = [&](const std::string& name) {
    const auto found = std::ranges::find(names, name);
    code = static_cast<ErrorCode>(found - names.begin());
    return found != names.end();
  };
  return inspector.apply(get, set);
}
#endif

}  // namespace pinion

// CAF 1.1 needs an ID for each type of message. Pinion reserves those from 9000 to 9099, and
// registers them when the program starts.
#if CAF_MAJOR_VERSION == 0
// Unlike CAF's own macro, a partial specialisation lets a program allow the same type itself.
#define PINION_MESSAGE(type)                 \
  template <std::same_as<pinion::type> Same> \
  struct caf::allowed_unsafe_message_type<Same> : std::true_type {};
#else
#define PINION_MESSAGE(type)                  \
  CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::type) \
  CAF_ADD_TYPE_ID(pinion, (pinion::type))
CAF_BEGIN_TYPE_ID_BLOCK(pinion, 9050)
CAF_ADD_TYPE_ID(pinion, (pinion::ErrorCode))
CAF_ERROR_CODE_ENUM(pinion::ErrorCode)
// A service can pass these handles in messages of its own.
CAF_ADD_TYPE_ID(pinion, (pinion::SubscriberActor))
CAF_ADD_TYPE_ID(pinion, (pinion::Supervisor))
#endif

PINION_MESSAGE(CircuitGraph)
PINION_MESSAGE(Gradient)
PINION_MESSAGE(Profile)
PINION_MESSAGE(Reply)
PINION_MESSAGE(Request)
PINION_MESSAGE(SimulationFailure)
PINION_MESSAGE(Status)
PINION_MESSAGE(messages::Cancel)
PINION_MESSAGE(messages::Fields)
PINION_MESSAGE(messages::GetFields)
PINION_MESSAGE(messages::GetGradient)
PINION_MESSAGE(messages::GetGraph)
PINION_MESSAGE(messages::GetProfile)
PINION_MESSAGE(messages::GetStatus)
PINION_MESSAGE(messages::Move)
PINION_MESSAGE(messages::Stop)
PINION_MESSAGE(messages::Subscribe)
PINION_MESSAGE(messages::Unsubscribe)
PINION_MESSAGE(messages::Unwatch)
PINION_MESSAGE(messages::Wait)
PINION_MESSAGE(messages::Watch)

#if CAF_MAJOR_VERSION > 0
CAF_END_TYPE_ID_BLOCK(pinion)
#endif
#undef PINION_MESSAGE
#undef PINION_CAF_TAG
