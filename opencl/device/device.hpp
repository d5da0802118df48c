#pragma once

#include <memory>

#include "core/support/log.hpp"
#include "opencl/device/device_config.hpp"
#include "optimizer/kernel/target.hpp"

namespace pinion::opencl {

struct Device {
  struct Handle;

  DeviceInfo info{};
  std::int64_t largest_buffer_bytes = 0;
  bool has_late_callbacks = false;
  std::shared_ptr<const Handle> handle{};
  DeviceSettings settings{};

  /// The device and its driver, for the keys of caches.
  std::string identity() const {
    return info.platform + '\n' + info.name + '\n' + info.driver + '\n';
  }

  /// The limits that the compiler must keep to.
  optimizer::Target target(Schedule schedule, Precision precision) const;
};

/// The devices of all platforms. One that fails to answer is skipped, with a warning.
std::vector<Device> find_devices(const Log& log);

std::vector<DeviceInfo> infos_of(const std::vector<Device>& devices);

}  // namespace pinion::opencl
