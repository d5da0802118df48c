// The transport between workers and their clients: a TLS connection for each pair of nodes.
#pragma once

#include "actors/transport/socket.hpp"
#include "actors/transport/transport.hpp"
#include "core/support/log.hpp"

namespace pinion::actors {

/// Returns the network of the workers that the config names. They must speak this protocol version.
std::shared_ptr<Network> make_tls_network(const Config& config, const std::string& version);

/// Accepts sessions until the result is destroyed. It fills in the address's port if that is 0.
std::shared_ptr<void> listen_for_tls(Address& address, const Config& config,
                                     const std::string& version, const Log& log,
                                     AcceptSession accept);

}  // namespace pinion::actors
