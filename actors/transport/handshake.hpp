// The first messages of a TLS connection. Their format never changes, so that any two releases can
// compare their protocol versions. It is that of CAF 0.17, through which the first release sent
// them.
#pragma once

#include <optional>

#include "actors/transport/tls_stream.hpp"
#include "actors/transport/transport.hpp"

namespace pinion::actors {

/// What the node that dials says about itself.
struct Handshake {
  std::string version{};
  std::uint64_t session = 0;
  Node node = 0;
  /// The seconds of silence after which either end disconnects.
  std::uint32_t timeout = 0;
};

/// Sends a handshake. Returns the worker's protocol version if it refuses.
std::optional<std::string> offer_handshake(TlsStream& stream, const Handshake& own,
                                           const Deadline& deadline);

struct ReceivedHandshake : Handshake {
  /// The number to which the answer is addressed.
  std::uint64_t sender = 0;
};

/// Reads a handshake. If its version is not `version`, the rest of it is left unread.
ReceivedHandshake read_handshake(TlsStream& stream, const std::string& version,
                                 const Deadline& deadline);
/// Accepts a handshake that has this version, and refuses any other.
void answer_handshake(TlsStream& stream, const ReceivedHandshake& received,
                      const std::string& version, const Deadline& deadline);

}  // namespace pinion::actors
