#pragma once

#include <future>

#include "apps/serve/client_socket.hpp"
#include "apps/serve/exchange.hpp"

namespace pinion::serve {

/// Accepts connections, and serves one request on each, on a thread of its own.
class Listener {
 public:
  /// Binds the port, so clients can connect from then on. `address` must be numeric, and port 0
  /// picks a free port.
  Listener(const std::string& address, int port);
  ~Listener();
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  int port() const { return port_; }

  void start(Responder responder);
  bool is_listening() const;
  /// Disconnects the clients that the server is waiting on, and waits for the answers in progress.
  void stop();

 private:
  void accept_connections();

  int socket_;
  int port_;
  Overload overload_;
  Responder responder_;
  std::future<void> accepting_;
};

}  // namespace pinion::serve
