// Serves a simulation, as `pinion serve` does.
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "apps/serve/server.hpp"
#include "python/native/bindings.hpp"

namespace pinion::python {
namespace {

struct RunningServer {
  RunningServer(serve::Server::Setup setup, int port)
      : listener(setup.access.address(), port),
        url(setup.access.url(listener.port())),
        server(listener, counters, std::move(setup)) {}

  serve::Listener listener;
  std::string url;
  serve::Counters counters;
  serve::Server server;
};

Waiting<RunningServer> start_server(const Waiting<Runtime>& runtime,
                                    const Waiting<Simulation>& simulation, const std::string& model,
                                    const std::string& host, int port, const std::string& token,
                                    const std::vector<std::string>& other_names) {
  const Config config = runtime.get()->config();
  const Simulation served = *simulation.get();
  const WithoutGil released;
  serve::Access access(host, token, other_names);
  access.allow_frames();
  return Waiting(std::make_shared<RunningServer>(
      serve::Server::Setup{access, served, model, config, [](std::string_view /*line*/) {}}, port));
}

}  // namespace

void bind_servers(nb::module_& module) {
  nb::class_<Waiting<RunningServer>>(module, "Server")
      .def(nb::new_(&start_server))
      .def_prop_ro("url", [](const Waiting<RunningServer>& own) { return own.get()->url; })
      .def("close", &Waiting<RunningServer>::close);
}

}  // namespace pinion::python
