#include "actors/cluster/roster.hpp"

#include <algorithm>
#include <map>

#include "actors/transport/network.hpp"
#include "core/support/messages.hpp"
#include "opencl/device/device_choice.hpp"

namespace pinion::actors {
namespace {

std::string model_of(const Station& station) {
  return station.device.identity() + std::to_string(station.device.info.compute_units);
}

std::vector<Station> list_stations(const std::vector<opencl::Device>& own, Network* network,
                                   const Config& config, const Log& log, bool wants_speeds) {
  std::vector<Station> stations;
  for (const opencl::Device& device : own)
    stations.push_back(station_of(device, config, log, wants_speeds));
  for (const std::string& worker : config.workers)
    std::ranges::move(ask_for_stations(*network, worker, {config.schedule, wants_speeds}),
                      std::back_inserter(stations));
  std::erase_if(stations, [&](const Station& one) {
    return std::ranges::count(config.execution_mode, one.device.info.kind) == 0;
  });
  return stations;
}

}  // namespace

Roster call_roll(const Config& config, const Log& log) {
  const bool names_several =
      config.devices.size() > 1 || config.devices == std::vector{all_devices};
  const bool starts_on_host =
      !config.execution_mode.empty() && config.execution_mode[0] >= ExecutionMode::threads;
  if (starts_on_host || (!names_several && config.workers.empty())) return {};
  for (const std::string& worker : config.workers) {
    with_context("workers", [&] { return parse_address(worker); });
    if (std::ranges::count(config.workers, worker) > 1)
      reject("workers: {} is named twice", worker);
  }

  const std::vector<opencl::Device> own = config.devices.empty()
                                              ? std::vector<opencl::Device>{}
                                              : opencl::select_devices(config, log).chosen;
  Roster roster{.network = config.workers.empty() ? nullptr : open_network(config)};
  std::vector<Station>& stations = roster.stations;
  stations = list_stations(own, roster.network.get(), config, log, false);
  if (stations.empty() && roster.network)
    reject("no device of the workers suits the execution mode '{}'", config.get("execution-mode"));

  // Devices of one model count as equally fast, whatever noise a measurement has.
  if (std::ranges::all_of(
          stations, [&](const Station& one) { return model_of(one) == model_of(stations[0]); }))
    return roster;
  stations = list_stations(own, roster.network.get(), config, log, true);
  std::map<std::string, double> speeds;
  for (const Station& one : stations)
    speeds[model_of(one)] = std::max(speeds[model_of(one)], one.speed);
  for (Station& one : stations) one.speed = speeds[model_of(one)];
  return roster;
}

}  // namespace pinion::actors
