#include "apps/serve/peer.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace pinion::serve {

Peer::Peer(int socket, const Pressure& pressure) : socket_(socket), pressure_(pressure) {
  // A sensor's ffmpeg must not inherit it.
  fcntl(socket_, F_SETFD, FD_CLOEXEC);
}

/// Closing with unread input sends a reset, which would destroy the refusal of that input.
Peer::~Peer() {
  shutdown(socket_, SHUT_WR);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  credit_ = std::min(credit_, Seconds(2));
  std::array<char, 1 << 14> unread{};
  while (std::chrono::steady_clock::now() < deadline && receive(unread) > 0) continue;
  close(socket_);
}

std::size_t Peer::receive(std::span<char> into) {
  do {
    const ssize_t count = recv(socket_, into.data(), into.size(), MSG_DONTWAIT);
    if (count < 0) continue;
    earn(count);
    return count;
  } while (errno == EAGAIN && wait_for(POLLIN));
  return 0;
}

bool Peer::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::send(socket_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0) {
      earn(count);
      bytes.remove_prefix(count);
    } else if (errno != EAGAIN || !wait_for(POLLOUT)) {
      return false;
    }
  }
  return true;
}

bool Peer::wait_for(short event) {
  constexpr int slice_milliseconds = 100;
  constexpr Seconds grace_in_a_crowd{1};
  const auto min_credit = [&] {
    return pressure_.is_crowded ? full_credit - grace_in_a_crowd : Seconds(0);
  };
  while (!pressure_.is_closing && credit_ > min_credit()) {
    const auto start = std::chrono::steady_clock::now();
    pollfd watched{socket_, event, 0};
    const bool is_ready = poll(&watched, 1, slice_milliseconds) > 0;
    credit_ -= std::chrono::steady_clock::now() - start;
    if (is_ready) return true;
  }
  return false;
}

void Peer::earn(std::size_t bytes) {
  constexpr double min_bytes_a_second = 64 << 10;
  credit_ =
      std::min(full_credit, credit_ + Seconds(static_cast<double>(bytes) / min_bytes_a_second));
}

}  // namespace pinion::serve
