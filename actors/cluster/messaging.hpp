// Sends and receives `WireMessage`s over connections, which themselves carry only bytes.
#pragma once

#include "actors/cluster/wire_messages.hpp"
#include "actors/transport/connection.hpp"

namespace pinion::actors {

/// A message from another node, for the parent of the connection on which it arrived.
struct Received {
  WireMessage message;
};

/// Starts a connection to `node`, which sends `parent` a `Received` for each message. It dials
/// `address`, or waits for `Accepted` if that is empty.
inline caf::actor connect_to_node(Network& network, const caf::actor_addr& parent,
                                  const Handshake& handshake, std::uint32_t node,
                                  const std::string& address) {
  const auto on_message = [parent](std::string bytes) {
    post(parent, Received{deserialise_message(std::move(bytes))});
  };
  return spawn_connection(network,
                          {parent, protocol_version(), handshake, node, on_message, address});
}

/// Returns the request that has a connection serialise and send `message`.
inline Send to_send(WireMessage message) {
  return {[message = std::move(message)] { return serialise(message); }};
}

/// Returns the `HaloRoute` to the members at the other end of a connection.
inline std::function<void(HaloMessages)> remote_route(const caf::actor& connection) {
  return [address = connection.address()](HaloMessages halos) {
    post(address, to_send(std::move(halos)));
  };
}

}  // namespace pinion::actors

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(pinion::actors::Received)
