#include "actors/cluster/device_list.hpp"

#include <algorithm>
#include <map>
#include <pinion/ranks.hpp>

#include "actors/cluster/device_query.hpp"
#include "actors/cluster/lent_devices.hpp"
#include "actors/transport/mpi_network.hpp"
#include "actors/transport/tls_network.hpp"
#include "core/support/messages.hpp"
#include "opencl/device/device_choice.hpp"

namespace pinion::actors {
namespace {

std::string model_of(const ClusterDevice& cluster_device) {
  return cluster_device.device.identity() +
         std::to_string(cluster_device.device.info.compute_units);
}

std::vector<opencl::Device> local_devices(const Config& config, const Log& log) {
  if (config.mpi) return devices_of_rank(config, log, network_of(*config.ranks)->place());
  return config.devices.empty() ? std::vector<opencl::Device>{}
                                : opencl::select_devices(config, log).chosen;
}

std::shared_ptr<Network> network_for(const Config& config) {
  if (config.mpi && !config.workers.empty()) reject("mpi and workers cannot be used together");
  if (config.mpi) return network_of(*config.ranks);
  for (const std::string& worker : config.workers) {
    with_context("workers", [&] { return parse_address(worker); });
    if (std::ranges::count(config.workers, worker) > 1)
      reject("workers: {} is named twice", worker);
  }
  return config.workers.empty() ? nullptr : make_tls_network(config, protocol_version());
}

std::vector<ClusterDevice> list_cluster_devices(Network* network, const Config& config,
                                                const Log& log, bool wants_speeds) {
  const auto local = [&] {
    std::vector<ClusterDevice> own;
    for (const opencl::Device& device : local_devices(config, log))
      own.push_back(make_cluster_device(device, config, log, wants_speeds));
    return own;
  };
  std::vector<ClusterDevice> devices =
      network != nullptr ? query_devices(*network, {0, config.schedule, wants_speeds}, local)
                         : local();
  std::erase_if(devices, [&](const ClusterDevice& one) {
    return std::ranges::count(config.execution_mode, one.device.info.kind) == 0;
  });
  return devices;
}

}  // namespace

DeviceList discover_devices(const Config& config, const Log& log) {
  const bool names_several =
      config.devices.size() > 1 || config.devices == std::vector{all_devices};
  const bool starts_on_host =
      !config.execution_mode.empty() && config.execution_mode[0] >= ExecutionMode::threads;
  if (starts_on_host && config.mpi)
    reject(
        "ranks lend OpenCL devices, so with mpi, execution-mode must start with gpu, acc or cpu");
  if (starts_on_host || (!names_several && config.workers.empty() && !config.mpi)) return {};
  DeviceList device_list{.network = network_for(config), .uses_all = config.mpi};
  std::vector<ClusterDevice>& devices = device_list.devices;
  devices = list_cluster_devices(device_list.network.get(), config, log, false);
  if (devices.empty() && device_list.network)
    reject("no device of the workers suits the execution mode '{}'", config.get("execution-mode"));

  // Devices of the same model count as equally fast, so that noise in a measurement cannot
  // unbalance them.
  if (std::ranges::all_of(
          devices, [&](const ClusterDevice& one) { return model_of(one) == model_of(devices[0]); }))
    return device_list;
  devices = list_cluster_devices(device_list.network.get(), config, log, true);
  std::map<std::string, double> speeds;
  for (const ClusterDevice& one : devices)
    speeds[model_of(one)] = std::max(speeds[model_of(one)], one.speed);
  for (ClusterDevice& one : devices) one.speed = speeds[model_of(one)];
  return device_list;
}

}  // namespace pinion::actors
