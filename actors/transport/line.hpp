// A line is a pair of actors, one in each of two nodes, that carries one simulation's letters in
// order, and notices when the other end is gone.
#pragma once

#include "actors/base/caf.hpp"
#include "actors/transport/network.hpp"

namespace pinion::actors {

// Only types that CAF knows cross the network, so that any two releases can greet each other.

/// To a worker's published actor, with the protocol version and the members of a `Greeting`. The
/// line that takes the call answers with this atom alone.
using HelloAtom = caf::atom_constant<caf::atom("hello")>;
/// The other answer, with the worker's protocol version.
using RefusalAtom = caf::atom_constant<caf::atom("refusal")>;

/// Who calls.
struct Greeting {
  std::uint64_t session;
  std::uint32_t node;
  /// In seconds, for both ends.
  std::uint32_t timeout;
};

std::uint64_t new_session();

struct LineSetup {
  caf::actor_addr owner;
  Greeting greeting;
  /// The node at the other end.
  std::uint32_t node;
  /// Without one to call, it waits for `Called`.
  std::string address{};
};

/// It takes `Say`, `Parcels`, `Called` and `Quit`. Its owner gets `Heard`, and at most one
/// `LineLost`.
caf::actor spawn_line(Network& network, LineSetup setup);

struct Say {
  Letter letter;
};

struct Called {
  caf::actor caller;
};

struct Heard {
  Letter letter;
};

struct LineLost {
  std::uint32_t node;
  /// "was silent for 10 s"
  std::string reason;
};

}  // namespace pinion::actors

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::Called)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::Heard)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::LineLost)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::Say)
