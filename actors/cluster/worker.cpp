#include <caf/openssl/publish.hpp>
#include <pinion/worker.hpp>

#include "actors/cluster/session.hpp"
#include "core/support/messages.hpp"
#include "opencl/device/device_choice.hpp"

namespace pinion {
namespace actors {
namespace {

/// The one actor that a worker publishes. It hands each caller to its session.
class Porter final : public caf::event_based_actor {
 public:
  Porter(caf::actor_config& config, Premises premises)
      : caf::event_based_actor(config), premises_(std::move(premises)) {}

  caf::behavior make_behavior() override {
    set_error_handler([](caf::scheduled_actor*, caf::error&) {});
    set_down_handler([this](const caf::down_msg& down) {
      std::erase_if(sessions_, [&](const auto& one) { return one.second == down.source; });
    });
    // Another protocol may greet with other members.
    set_default_handler(
        [this](caf::scheduled_actor*, caf::message_view&) -> caf::result<caf::message> {
          refuse("another one");
          return caf::make_message();
        });
    return {[this](HelloAtom, const std::string& version, std::uint64_t session, std::uint32_t node,
                   std::uint32_t timeout) {
              if (version != protocol_version()) return refuse(version);
              caf::actor& actor = sessions_[session];
              if (!actor) monitor(actor = spawn_session(premises_, {session, 0, timeout}));
              caf::anon_send(actor, Visit{node, caller()});
            },
            [this](const Quit&) { quit(); }};
  }

  void on_exit() override {
    for (const auto& [session, actor] : std::exchange(sessions_, {})) caf::anon_send(actor, Quit{});
  }

 private:
  caf::actor caller() { return caf::actor_cast<caf::actor>(current_sender()); }

  void refuse(const std::string& version) {
    premises_.log.warn(fmt::format(
        "refused a peer: this worker speaks the protocol version {}, and the peer {:.80}",
        protocol_version(), version));
    if (caller()) send(caller(), RefusalAtom::value, protocol_version());
  }

  Premises premises_;
  std::map<std::uint64_t, caf::actor> sessions_;
};

/// Unless they are named, all those of the first kind that there is.
std::vector<opencl::Device> devices_to_offer(Config config, const Log& log) {
  std::erase_if(config.execution_mode,
                [](ExecutionMode mode) { return mode >= ExecutionMode::threads; });
  if (config.execution_mode.empty())
    reject("a worker offers OpenCL devices, so execution-mode needs gpu, acc or cpu");
  const std::vector<opencl::Place> places = opencl::find_places(config, log);
  std::vector<opencl::Device> devices;
  for (const opencl::Place& place : places) {
    if (!config.devices.empty() || place.mode == places[0].mode)
      devices.push_back(place.device.value());
  }
  return devices;
}

}  // namespace
}  // namespace actors

struct Worker::Inside {
  std::shared_ptr<actors::Network> network;
  caf::actor porter{};
};

Worker::Worker(const Config& config, const std::string& address) {
  actors::Address own = actors::parse_address(address);
  const Log log(config);
  std::vector<opencl::Device> devices = actors::devices_to_offer(config, log);
  devices_ = opencl::infos_of(devices);
  inside_.reset(new Inside{actors::open_network(config)}, [](Inside* inside) {
    const std::unique_ptr<Inside> last(inside);
    if (last->porter) caf::anon_send(last->porter, actors::Quit{});
  });
  actors::Network& network = *inside_->network;
  inside_->porter = system_of(network).spawn<actors::Porter>(
      actors::Premises{config, log, std::move(devices), &network});
  const caf::expected<std::uint16_t> port =
      caf::openssl::publish(inside_->porter, own.port, own.host.c_str(), true);
  if (!port)
    throw Error(fmt::format(
        "cannot listen on {}: the port is in use, or the address is not one of this machine",
        address));
  own.port = *port;
  address_ = spelled(own);
}

}  // namespace pinion
