#pragma once

#include <memory>

#include "actors/cluster/cluster_device.hpp"

namespace pinion::actors {

/// The devices among which a circuit may be divided. The list is empty unless the switches name
/// MPI, a worker, or several devices of this process.
struct DeviceList {
  std::vector<ClusterDevice> devices{};
  /// The network that reaches the other nodes, or null if there are none.
  std::shared_ptr<Network> network{};
  /// Whether all devices must take part, as the ranks that a job has been given do.
  bool uses_all = false;
};

/// Lists the devices that the switches name, and blocks while it asks the other nodes. Throws
/// if one cannot be used.
DeviceList discover_devices(const Config& config, const Log& log);

}  // namespace pinion::actors
