// Workarounds for faults in CAF's OpenSSL module. Each of CAF's threads calls them as it starts.
#pragma once

#include <chrono>

namespace pinion::actors {

/// Keeps one connection's error from ending the others. CAF leaves the error in the thread's
/// OpenSSL error queue, where all other connections would take it for their own.
void isolate_tls_errors();

/// Shuts down connections whose TLS handshake takes longer than `limit`. While a peer is silent in
/// the handshake, CAF polls without pausing and never gives up.
void limit_tls_handshakes(std::chrono::seconds limit);

}  // namespace pinion::actors
