#include "actors/cluster/device_query.hpp"

#include <fmt/format.h>

#include <caf/scoped_actor.hpp>

#include "actors/cluster/messaging.hpp"

namespace pinion::actors {

std::vector<ClusterDevice> query_worker_devices(Network& network, const std::string& worker,
                                                const DeviceQuery& query, unsigned timeout) {
  const caf::scoped_actor self(system_of(network));
  const caf::actor connection =
      connect_to_node(network, self->address(), {new_session_id(), 0, timeout}, 1, worker);
  caf::anon_send(connection, to_send(query));
  DeviceReply reply;
  self->receive(
      [&](Received& received) {
        if (auto* answer = std::get_if<DeviceReply>(&received.message)) reply = std::move(*answer);
      },
      [&](const Disconnected& lost) { reply.failure = "it " + lost.reason; });
  caf::anon_send(connection, Quit{});
  if (reply.devices.empty())
    throw WorkerLost(fmt::format("cannot use the worker {}: {}", worker, reply.failure), worker);
  for (ClusterDevice& device : reply.devices) device.worker = worker;
  return reply.devices;
}

}  // namespace pinion::actors
