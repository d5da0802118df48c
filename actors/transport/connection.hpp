// A line is a pair of actors, one in each of two nodes, that carries one simulation's letters in
// order, and notices when the other end is gone.
#pragma once

#include <functional>
#include <string>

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
  /// The actor that is sent `Disconnected`.
  caf::actor_addr parent;
  /// This program's protocol version, which the handshake carries.
  std::string version;
  Handshake handshake;
  /// The node at the other end.
  std::uint32_t node;
  /// Called on the connection's thread with each complete message. If it throws, the connection
  /// ends.
  std::function<void(std::string)> on_message;
  /// The address to dial. If it is empty, the connection waits for `Accepted`.
  std::string address{};
};

/// Starts this node's end of a connection. The actor takes `Send`, `Accepted` and `Quit`, and sends
/// its parent at most one `Disconnected`.
caf::actor spawn_connection(Network& network, ConnectionSetup setup);

/// Queues one message for the other end.
struct Send {
  /// Returns the message's bytes. It runs on the connection's thread, so that a large message does
  /// not hold up its sender. If it throws, the connection ends.
  std::function<std::string()> encode;
};

/// Gives a waiting connection the remote actor that has dialled this node.
struct Accepted {
  caf::actor peer;
};

struct Disconnected {
  std::uint32_t node;
  /// "was silent for 10 s"
  std::string reason;
};

}  // namespace pinion::actors

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::Accepted)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::Disconnected)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::Send)
