#pragma once

#include <memory>

#include "actors/cluster/cluster_device.hpp"

namespace pinion::actors {

class Network;

/// The devices that the switches name, if they name more than one of this process, or a worker.
struct DeviceList {
  std::vector<ClusterDevice> devices{};
  /// Null without workers.
  std::shared_ptr<Network> network{};
};

/// It asks the workers, and so blocks. Throws a `WorkerLost` for one that cannot be used.
DeviceList discover_devices(const Config& config, const Log& log);

}  // namespace pinion::actors
