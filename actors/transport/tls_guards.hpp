// Guards against faults of CAF's OpenSSL module. Each thread of CAF's calls them as it starts.
#pragma once

#include <chrono>

namespace pinion::actors {

/// CAF leaves the failure of one connection in OpenSSL's queue for the thread, where all other
/// connections then take it for their own.
void isolate_tls_errors();

/// CAF polls without a pause while a peer is silent in the handshake, and never gives up.
void limit_tls_handshakes(std::chrono::seconds limit);

}  // namespace pinion::actors
