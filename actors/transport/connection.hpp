// A connection is a pair of actors, one in each of two nodes. It carries one simulation's messages
// in order, as plain bytes, and detects when the other end is gone.
#pragma once

#include <functional>
#include <string>

#include "actors/base/caf.hpp"
#include "actors/transport/network.hpp"

namespace pinion::actors {

// Only CAF's built-in types cross the network, so that any two releases can understand each other's
// handshake.

/// Opens the handshake. It goes to a worker's published actor, followed by the protocol version and
/// the members of a `Handshake`. The connection that accepts it answers with this atom alone.
using HelloAtom = caf::atom_constant<caf::atom("hello")>;
/// The answer to a handshake of another protocol version. The worker's own version follows it.
using RefusalAtom = caf::atom_constant<caf::atom("refusal")>;

/// Identifies the session and the node that dials.
struct Handshake {
  std::uint64_t session;
  std::uint32_t node;
  /// The seconds of silence after which either end disconnects.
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
  /// What the peer did, as a phrase such as "closed its connection".
  std::string reason;
};

}  // namespace pinion::actors

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::Accepted)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::Disconnected)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::Send)
