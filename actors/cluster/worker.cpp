#include <pinion/worker.hpp>

#include "actors/cluster/lent_devices.hpp"
#include "actors/cluster/session.hpp"
#include "actors/cluster/wire_messages.hpp"
#include "actors/transport/tls_network.hpp"

namespace pinion {

struct Worker::Impl {
  actors::Sessions sessions;
  /// It comes last, so that no session starts while the others end.
  std::shared_ptr<void> listener{};
};

Worker::Worker(const Config& config, const std::string& address) {
  actors::Address own = actors::parse_address(address);
  const Log log(config);
  std::vector<opencl::Device> devices = actors::devices_of_worker(config, log);
  devices_ = opencl::infos_of(devices);
  impl_.reset(new Impl{actors::Sessions({config, log, [devices] { return devices; }})});
  impl_->listener =
      listen_for_tls(own, config, actors::protocol_version(), log, impl_->sessions.acceptor());
  address_ = format_address(own);
}

}  // namespace pinion
