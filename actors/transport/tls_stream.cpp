#include "actors/transport/tls_stream.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>

namespace pinion::actors {

TlsStream::TlsStream(const TlsContext& context, Socket socket, Side side)
    : socket_(std::move(socket)), tls_(SSL_new(context.get()), SSL_free) {
  if (!tls_ || SSL_set_fd(tls_.get(), socket_->get()) != 1) throw std::bad_alloc();
  side == client ? SSL_set_connect_state(tls_.get()) : SSL_set_accept_state(tls_.get());
  // Reading many records at once saves system calls.
  SSL_set_read_ahead(tls_.get(), 1);
  SSL_set_default_read_buffer_len(tls_.get(), 256 << 10);
  SSL_set_mode(tls_.get(), SSL_MODE_ENABLE_PARTIAL_WRITE);
}

void TlsStream::note_failure() {
  const int cause = SSL_get_error(tls_.get(), 0);
  ERR_clear_error();
  if (cause != SSL_ERROR_WANT_READ && cause != SSL_ERROR_WANT_WRITE)
    throw Disconnection("closed its connection");
  awaited_events_ |= cause == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
}

std::size_t TlsStream::read_some(std::span<std::byte> into) {
  std::size_t count = 0;
  if (SSL_read_ex(tls_.get(), into.data(), into.size(), &count) != 1) note_failure();
  return count;
}

std::size_t TlsStream::write_some(std::span<const std::byte> bytes) {
  std::size_t count = 0;
  if (SSL_write_ex(tls_.get(), bytes.data(), bytes.size(), &count) != 1) note_failure();
  return count;
}

std::string TlsStream::read(std::size_t bytes, const Deadline& deadline) {
  std::string text(bytes, '\0');
  for (std::span<std::byte> rest = std::as_writable_bytes(std::span(text)); !rest.empty();) {
    deadline.check();
    rest = rest.subspan(read_some(rest));
    if (awaited_events_ != 0) deadline.wait(descriptor(), take_awaited_events());
  }
  return text;
}

void TlsStream::write(std::string_view bytes, const Deadline& deadline) {
  for (std::span<const std::byte> rest = std::as_bytes(std::span(bytes)); !rest.empty();) {
    rest = rest.subspan(write_some(rest));
    if (awaited_events_ != 0) deadline.wait(descriptor(), take_awaited_events());
  }
}

}  // namespace pinion::actors
