// A simulation behind HTTP. docs/serve.md describes it.
#pragma once

#include "apps/serve/access.hpp"
#include "apps/serve/api.hpp"
#include "apps/serve/listener.hpp"

namespace pinion::serve {

/// Answers a listener's requests for as long as it lives. It leaves the simulation stopped.
class Server {
 public:
  struct Setup {
    Access access;
    Simulation simulation;
    /// A name for people.
    std::string model;
    Config config;
    /// Takes a line about each request.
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
