// Finds the machine's OpenCL devices, and describes them without needing OpenCL's headers.
#pragma once

#include <memory>

#include "core/support/log.hpp"
#include "opencl/device/device_config.hpp"
#include "optimizer/kernel/target.hpp"

namespace pinion::opencl {

struct DeviceHandle;

struct Device {
  DeviceInfo info{};
  std::int64_t largest_buffer_bytes = 0;
  /// Whether the driver delivers event callbacks late, so that events must be polled instead.
  bool has_late_callbacks = false;
  /// Whether f32 has subnormal numbers, which OpenCL requires only of f64.
  bool has_subnormals = true;
  std::shared_ptr<const DeviceHandle> handle{};
  DeviceSettings settings{};

  /// Returns text that identifies the device and its driver, for use in cache keys.
  std::string identity() const {
    return info.platform + '\n' + info.name + '\n' + info.driver + '\n';
  }

  /// Returns the device's limits, which the optimizer must keep to.
  optimizer::Target target(Schedule schedule, Precision precision) const;
};

/// Returns the devices of all platforms. A platform that fails is skipped, with a warning.
std::vector<Device> find_devices(const Log& log);

std::vector<DeviceInfo> infos_of(const std::vector<Device>& devices);

}  // namespace pinion::opencl
