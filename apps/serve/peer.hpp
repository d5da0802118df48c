#pragma once

#include <atomic>
#include <chrono>
#include <span>
#include <string_view>

namespace pinion::serve {

/// What makes the server less patient with all its clients.
struct Pressure {
  /// A connection is waiting for a thread.
  std::atomic<bool> is_crowded = false;
  std::atomic<bool> is_closing = false;
};

/// Owns a client's socket, and gives up on a client that is too slow. Waiting uses up its credit of
/// time, and moving bytes earns that back.
class Peer {
 public:
  using Seconds = std::chrono::duration<double>;

  Peer(int socket, const Pressure& pressure);
  ~Peer();
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;

  int socket() const { return socket_; }

  /// Returns the number of bytes, which is 0 if no more will come.
  std::size_t receive(std::span<char> into);
  /// Returns whether all was sent.
  bool send(std::string_view bytes);

 private:
  static constexpr Seconds full_credit{10};

  bool wait_for(short event);
  void earn(std::size_t bytes);

  int socket_;
  const Pressure& pressure_;
  Seconds credit_ = full_credit;
};

}  // namespace pinion::serve
