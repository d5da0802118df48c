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
struct Handshake {
  std::uint64_t session;
  std::uint32_t node;
  /// In seconds, for both ends.
  std::uint32_t timeout;
};

std::uint64_t new_session_id();

struct ConnectionSetup {
  caf::actor_addr parent;
  Handshake handshake;
  /// The node at the other end.
  std::uint32_t node;
  /// Without one to call, it waits for `Called`.
  std::string address{};
};

/// It takes `Say`, `Parcels`, `Called` and `Quit`. Its owner gets `Heard`, and at most one
/// `LineLost`.
caf::actor spawn_connection(Network& network, ConnectionSetup setup);

struct Send {
  WireMessage message;
};

struct Accepted {
  caf::actor peer;
};

struct Received {
  WireMessage message;
};

struct Disconnected {
  std::uint32_t node;
  /// "was silent for 10 s"
  std::string reason;
};

}  // namespace pinion::actors

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::Accepted)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::Received)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::Disconnected)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::Send)
