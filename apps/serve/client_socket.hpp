#pragma once

#include <atomic>
#include <chrono>
#include <span>
#include <string>
#include <string_view>

namespace pinion::serve {

struct Endpoint {
  std::string address;
  int port = 0;
};

/// Returns the numeric address and the port of a socket's own end.
Endpoint local_endpoint(int socket);

/// Server-wide conditions that shorten the timeouts of all clients.
struct Overload {
  /// Whether a new connection is waiting because all threads are taken.
  std::atomic<bool> is_at_capacity = false;
  std::atomic<bool> is_closing = false;
};

/// Owns a client's socket, and times out a client that is too slow. The client has a credit of
/// time, which waiting uses up and transferring bytes restores.
class ClientSocket {
 public:
  using Seconds = std::chrono::duration<double>;

  ClientSocket(int socket, const Overload& overload) : socket_(socket), overload_(overload) {}
  ~ClientSocket();
  ClientSocket(const ClientSocket&) = delete;
  ClientSocket& operator=(const ClientSocket&) = delete;

  int socket() const { return socket_; }

  /// Returns the number of bytes received, which is 0 if no more will come.
  std::size_t receive(std::span<char> into);
  /// Returns whether all bytes were sent.
  bool send(std::string_view bytes);
  /// Returns whether the client has closed at least its sending side. It never waits.
  bool has_stopped_sending() const;
  /// Returns whether the client's machine has reset the connection. It never waits.
  bool is_reset() const;

 private:
  static constexpr Seconds full_credit{10};

  bool wait_for(short event);
  void add_credit(std::size_t bytes);

  int socket_;
  const Overload& overload_;
  Seconds credit_ = full_credit;
};

}  // namespace pinion::serve
