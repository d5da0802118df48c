// Asks a worker for its devices. This header does not include CAF.
#pragma once

#include "actors/cluster/wire_messages.hpp"
#include "actors/transport/network.hpp"

namespace pinion::actors {

/// Returns the devices of the worker at the address `worker`, and blocks until it answers. Throws
/// `WorkerLost` if the worker cannot be used, or is silent for `timeout` seconds.
std::vector<ClusterDevice> query_worker_devices(Network& network, const std::string& worker,
                                                const DeviceQuery& query, unsigned timeout);

}  // namespace pinion::actors
