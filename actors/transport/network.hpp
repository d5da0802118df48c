// The way to workers, for code that does not include CAF.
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

/// "HOST:PORT", or "[IPV6]:PORT".
Address parse_address(const std::string& text);
std::string format_address(const Address& address);

/// An actor system with CAF's network and OpenSSL modules, which takes only peers that have the
/// certificates.
class Network;

/// Its last owner waits for the connections to close, but not for long.
std::shared_ptr<Network> open_network(const Config& config);
caf::actor_system& system_of(Network& network);

}  // namespace pinion::actors
