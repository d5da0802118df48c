// Applies the switches that choose which devices a circuit may run on.
#pragma once

#include <optional>

#include "opencl/device/device.hpp"

namespace pinion::opencl {

struct DeviceSelection {
  DeviceConfig config;
  std::vector<Device> all;
  /// The devices that remain after the switches `platform-filter`, `device-config` and `devices`.
  std::vector<Device> chosen;
};

/// Finds the devices and filters them by those switches. Throws if a switch leaves no device.
DeviceSelection select_devices(const Config& config, const Log& log);

/// Somewhere to run a circuit: an OpenCL device, or the interpreter on the host.
struct DeviceCandidate {
  ExecutionMode mode;
  /// The device, which is absent if the mode runs on the host.
  std::optional<Device> device;

  unsigned host_threads() const;
  std::string name() const;
};

/// Returns the candidates in the order in which to try them: by execution mode, and then with the
/// larger device first. The host is not a fallback if the user has restricted the devices. Throws
/// if there is no candidate.
std::vector<DeviceCandidate> find_device_candidates(const Config& config, const Log& log);

}  // namespace pinion::opencl
