// Serves a simulation over HTTP. docs/how-to/serve.md describes the server.
#pragma once

#include "apps/serve/access.hpp"
#include "apps/serve/api.hpp"
#include "apps/serve/listener.hpp"

namespace pinion::serve {

/// Answers a listener's requests until it is destroyed, and then stops the simulation.
class Server {
 public:
  struct Setup {
    Access access;
    Simulation simulation;
    /// The model's name, for display.
    std::string model;
    Config config;
    /// Receives one line of text for each request.
    std::function<void(std::string_view)> log;
  };

  Server(Listener& listener, Counters& counters, Setup setup);
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

 private:
  HttpResponse answer(const HttpRequest& request);
  HttpResponse route(const HttpRequest& request);
  HttpResponse finish(HttpResponse response);

  Listener& listener_;
  Counters& counters_;
  Setup setup_;
  Service service_{setup_.simulation};
  Api api_{service_, counters_, setup_.model, setup_.config};
};

}  // namespace pinion::serve
