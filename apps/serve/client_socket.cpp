#include "apps/serve/client_socket.hpp"

#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "apps/serve/text.hpp"

namespace pinion::serve {

Endpoint local_endpoint(int socket) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (getsockname(socket, address, &size) == 0) {
    getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
                NI_NUMERICHOST | NI_NUMERICSERV);
  }
  return {host.data(), to_number<int>(port.data()).value_or(0)};
}

/// Drains the input first. Closing a socket with unread input sends a TCP reset, which would
/// discard the error response to that input.
ClientSocket::~ClientSocket() {
  shutdown(socket_, SHUT_WR);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  credit_ = std::min(credit_, Seconds(2));
  std::array<char, 1 << 14> unread{};
  while (std::chrono::steady_clock::now() < deadline && receive(unread) > 0) continue;
  close(socket_);
}

std::size_t ClientSocket::receive(std::span<char> into) {
  do {
    const ssize_t count = recv(socket_, into.data(), into.size(), MSG_DONTWAIT);
    if (count < 0) continue;
    add_credit(count);
    return count;
  } while (errno == EAGAIN && wait_for(POLLIN));
  return 0;
}

bool ClientSocket::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::send(socket_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0) {
      add_credit(count);
      bytes.remove_prefix(count);
    } else if (errno != EAGAIN || !wait_for(POLLOUT)) {
      return false;
    }
  }
  return true;
}

bool ClientSocket::has_stopped_sending() const {
  pollfd watched{socket_, POLLRDHUP, 0};
  return poll(&watched, 1, 0) > 0;
}

bool ClientSocket::is_reset() const {
  // Errors and hang-ups are reported without being asked for.
  pollfd watched{socket_, 0, 0};
  return poll(&watched, 1, 0) > 0;
}

bool ClientSocket::wait_for(short event) {
  constexpr int slice_milliseconds = 100;
  constexpr Seconds max_wait_at_capacity{1};
  const auto min_credit = [&] {
    return overload_.is_at_capacity ? full_credit - max_wait_at_capacity : Seconds(0);
  };
  while (!overload_.is_closing && credit_ > min_credit()) {
    const auto start = std::chrono::steady_clock::now();
    pollfd watched{socket_, event, 0};
    const bool is_ready = poll(&watched, 1, slice_milliseconds) > 0;
    credit_ -= std::chrono::steady_clock::now() - start;
    if (is_ready) return true;
  }
  return false;
}

void ClientSocket::add_credit(std::size_t bytes) {
  constexpr double min_bytes_per_second = 64 << 10;
  credit_ =
      std::min(full_credit, credit_ + Seconds(static_cast<double>(bytes) / min_bytes_per_second));
}

}  // namespace pinion::serve
