#pragma once

#include <span>
#include <utility>

#include "actors/transport/certificates.hpp"
#include "actors/transport/socket.hpp"

struct ssl_st;

namespace pinion::actors {

/// A TLS connection, for one thread at a time. Every failure is a `Disconnection`. The first read
/// or write also does the TLS handshake.
class TlsStream {
 public:
  enum Side : std::uint8_t { client, server };

  TlsStream(const TlsContext& context, Socket socket, Side side);

  // These return the number of bytes, which is 0 if they would have to wait. A write that has
  // returned 0 must be repeated with the same bytes.
  std::size_t read_some(std::span<std::byte> into);
  std::size_t write_some(std::span<const std::byte> bytes);

  std::string read(std::size_t bytes, const Deadline& deadline);
  void write(std::string_view bytes, const Deadline& deadline);

  int descriptor() const { return socket_->get(); }
  /// Returns the events of `poll` for which calls have been waiting since it was last called.
  short take_awaited_events() { return std::exchange(awaited_events_, 0); }

 private:
  /// Notes what a call that has failed is waiting for, or throws if it is not waiting.
  void note_failure();

  Socket socket_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_;
  short awaited_events_ = 0;
};

}  // namespace pinion::actors
