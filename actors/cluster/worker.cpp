#include <caf/openssl/publish.hpp>
#include <pinion/worker.hpp>

#include "actors/cluster/session.hpp"
#include "actors/cluster/wire_messages.hpp"
#include "core/support/messages.hpp"
#include "opencl/device/device_choice.hpp"

namespace pinion {
namespace actors {
namespace {

/// The only actor that a worker publishes. It checks each handshake, and passes the connection to
/// its session.
class WorkerListener final : public caf::event_based_actor {
 public:
  WorkerListener(caf::actor_config& config, WorkerContext worker)
      : caf::event_based_actor(config), worker_(std::move(worker)) {}

  caf::behavior make_behavior() override {
    set_error_handler([](caf::scheduled_actor*, caf::error&) {});
    set_down_handler([this](const caf::down_msg& down) {
      std::erase_if(sessions_, [&](const auto& one) { return one.second == down.source; });
    });
    // A handshake of another protocol version may have different fields, and then arrives here.
    set_default_handler(
        [this](caf::scheduled_actor*, caf::message_view&) -> caf::result<caf::message> {
          refuse("another one");
          return caf::make_message();
        });
    return {[this](HelloAtom, const std::string& version, std::uint64_t session, std::uint32_t node,
                   std::uint32_t timeout) {
              if (version != protocol_version()) return refuse(version);
              caf::actor& actor = sessions_[session];
              if (!actor) monitor(actor = spawn_session(worker_, {session, 0, timeout}));
              caf::anon_send(actor, IncomingConnection{node, peer()});
            },
            [this](const Quit&) { quit(); }};
  }

  void on_exit() override {
    for (const auto& [session, actor] : std::exchange(sessions_, {})) caf::anon_send(actor, Quit{});
  }

 private:
  caf::actor peer() { return caf::actor_cast<caf::actor>(current_sender()); }

  void refuse(const std::string& version) {
    worker_.log.warn(fmt::format(
        "refused a peer: this worker speaks the protocol version {}, and the peer {:.80}",
        protocol_version(), version));
    if (peer()) send(peer(), RefusalAtom::value, protocol_version());
  }

  WorkerContext worker_;
  std::map<std::uint64_t, caf::actor> sessions_;
};

/// Returns the devices that the switches name, or by default all devices of the first execution
/// mode that has any.
std::vector<opencl::Device> devices_to_offer(Config config, const Log& log) {
  std::erase_if(config.execution_mode,
                [](ExecutionMode mode) { return mode >= ExecutionMode::threads; });
  if (config.execution_mode.empty())
    reject("a worker offers OpenCL devices, so execution-mode needs gpu, acc or cpu");
  const std::vector<opencl::DeviceCandidate> places = opencl::find_device_candidates(config, log);
  std::vector<opencl::Device> devices;
  for (const opencl::DeviceCandidate& place : places) {
    if (!config.devices.empty() || place.mode == places[0].mode)
      devices.push_back(place.device.value());
  }
  return devices;
}

}  // namespace
}  // namespace actors

struct Worker::Impl {
  std::shared_ptr<actors::Network> network;
  caf::actor listener{};
};

Worker::Worker(const Config& config, const std::string& address) {
  actors::Address own = actors::parse_address(address);
  const Log log(config);
  std::vector<opencl::Device> devices = actors::devices_to_offer(config, log);
  devices_ = opencl::infos_of(devices);
  impl_.reset(new Impl{actors::open_network(config)}, [](Impl* impl) {
    const std::unique_ptr<Impl> last(impl);
    if (last->listener) caf::anon_send(last->listener, actors::Quit{});
  });
  actors::Network& network = *impl_->network;
  impl_->listener = system_of(network).spawn<actors::WorkerListener>(
      actors::WorkerContext{config, log, std::move(devices), &network});
  const caf::expected<std::uint16_t> port =
      caf::openssl::publish(impl_->listener, own.port, own.host.c_str(), true);
  if (!port)
    throw Error(fmt::format(
        "cannot listen on {}: the port is in use, or the address is not one of this machine",
        address));
  own.port = *port;
  address_ = format_address(own);
}

}  // namespace pinion
