// The only user of cpp-httplib.
#pragma once

#include <memory>

#include "apps/serve/http.hpp"

namespace pinion::serve {

struct Responder {
  /// Called on each connection's own thread.
  std::function<HttpResponse(const HttpRequest&)> answer;
  /// For what is not HTTP.
  std::function<HttpResponse(const Refusal&)> refuse;
};

/// Serves one request on each connection.
class Listener {
 public:
  /// Clients can connect from now on. `address` is numeric, and port 0 picks a free one.
  Listener(const std::string& address, int port);
  ~Listener();
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  int port() const;

  void start(Responder responder);
  bool is_listening() const;
  /// Drops the clients that keep it waiting, and waits for the answers under way.
  void stop();

 private:
  class Acceptor;
  std::unique_ptr<Acceptor> acceptor_;
};

}  // namespace pinion::serve
