#pragma once

#include <memory>

#include "actors/cluster/cluster_device.hpp"

namespace pinion::actors {

class Network;

/// The devices among which a circuit may be divided. The list is empty unless the switches name a
/// worker, or several devices of this process.
struct DeviceList {
  std::vector<ClusterDevice> devices{};
  /// The network that reaches the workers, or null if there are none.
  std::shared_ptr<Network> network{};
};

/// Lists the devices that the switches name, and blocks while it asks the workers. Throws
/// `WorkerLost` if a worker cannot be used.
DeviceList discover_devices(const Config& config, const Log& log);

}  // namespace pinion::actors
