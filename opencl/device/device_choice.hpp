// From the switches to the places where a circuit may run.
#pragma once

#include <optional>

#include "opencl/device/device.hpp"

namespace pinion::opencl {

struct Selection {
  DeviceConfig config;
  std::vector<Device> all;
  /// Those that `platform-filter`, `device-config` and `devices` leave.
  std::vector<Device> chosen;
};

/// Throws if one of those switches leaves no device.
Selection select_devices(const Config& config, const Log& log);

struct Place {
  ExecutionMode mode;
  /// Nothing for a mode on the host.
  std::optional<Device> device;

  unsigned host_threads() const;
  std::string name() const;
};

/// In the order in which to try them: by execution mode, and then the larger device first. If the
/// user has narrowed down the devices, the host is none of them. Throws if there is none.
std::vector<Place> find_places(const Config& config, const Log& log);

}  // namespace pinion::opencl
