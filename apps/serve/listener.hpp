// Accepts connections and speaks HTTP on them. Only this module uses cpp-httplib.
#pragma once

#include <memory>

#include "apps/serve/http.hpp"

namespace pinion::serve {

/// The callbacks that make a listener's responses.
struct Responder {
  /// Answers a request. It is called on the connection's own thread.
  std::function<HttpResponse(const HttpRequest&)> answer;
  /// Makes the response to input that is not valid HTTP.
  std::function<HttpResponse(const HttpError&)> answer_malformed;
};

/// Serves one request on each connection.
class Listener {
 public:
  /// Binds the port, so clients can connect from then on. `address` must be numeric, and port 0
  /// picks a free port.
  Listener(const std::string& address, int port);
  ~Listener();
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  int port() const;

  void start(Responder responder);
  bool is_listening() const;
  /// Disconnects the clients that the server is waiting on, and waits for the answers in progress.
  void stop();

 private:
  class Acceptor;
  std::unique_ptr<Acceptor> acceptor_;
};

}  // namespace pinion::serve
