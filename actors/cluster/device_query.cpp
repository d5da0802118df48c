#include "actors/cluster/device_query.hpp"

#include <condition_variable>

#include "core/support/messages.hpp"

namespace pinion::actors {

std::vector<ClusterDevice> query_devices(Network& network, DeviceQuery query,
                                         const std::function<std::vector<ClusterDevice>()>& local) {
  std::mutex mutex;
  std::condition_variable has_reply;
  std::map<Node, DeviceReply> replies;
  const auto add = [&](DeviceReply reply) {
    const std::scoped_lock lock(mutex);
    replies.try_emplace(reply.node, std::move(reply));
    has_reply.notify_one();
  };
  const std::shared_ptr<Transport> transport =
      network.open({{},
                    [&](Message message) {
                      add(std::get<DeviceReply>(deserialise_message(std::move(message.header))));
                    },
                    [&](Node node, const std::string& reason) {
                      add({node, {}, "it " + reason});
                    }});
  const std::vector<std::string>& addresses = network.addresses();
  for (query.node = 1; query.node < addresses.size(); ++query.node) {
    transport->connect(0, query.node, addresses[query.node]);
    transport->send(query.node, {serialise(query)});
  }

  std::vector<ClusterDevice> devices = local();
  for (ClusterDevice& device : devices) device.worker = addresses[0];
  std::unique_lock lock(mutex);
  for (Node node = 1; node < addresses.size(); ++node) {
    has_reply.wait(lock, [&] { return replies.contains(node); });
    DeviceReply& reply = replies.at(node);
    const std::string failure =
        fmt::format("cannot use {}: {}", describe_node(addresses[node]), reply.failure);
    if (reply.is_bad_input && is_rank(addresses[node])) throw InputError(failure);
    if (reply.devices.empty()) throw WorkerLost(failure, addresses[node]);
    for (ClusterDevice& device : reply.devices) {
      device.worker = addresses[node];
      device.node = node;
      devices.push_back(std::move(device));
    }
  }
  return devices;
}

}  // namespace pinion::actors
