// Network addresses, and the actor system that reaches other nodes. This header does not include
// CAF.
#pragma once

#include <cstdint>
#include <memory>
#include <pinion/config.hpp>
#include <string>

namespace caf {
class actor_system;
}

namespace pinion::actors {

struct Address {
  std::string host;
  std::uint16_t port;
};

/// Parses "HOST:PORT" or "[IPV6]:PORT", and throws for anything else.
Address parse_address(const std::string& text);
std::string format_address(const Address& address);

/// An actor system with CAF's network and OpenSSL modules. It accepts only peers that have the
/// certificates.
class Network;

/// Starts a network. Releasing the last pointer to it waits briefly for its connections to close.
std::shared_ptr<Network> open_network(const Config& config);
caf::actor_system& system_of(Network& network);

}  // namespace pinion::actors
