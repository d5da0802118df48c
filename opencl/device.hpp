#pragma once

#include <memory>
#include <optional>
#include <pinion/devices.hpp>

#include "optimizer/target.hpp"

namespace pinion::opencl {

struct Device {
  struct Handle;

  DeviceInfo info{};
  std::int64_t largest_buffer_bytes = 0;
  bool has_late_callbacks = false;
  std::shared_ptr<const Handle> handle{};

  /// The device and its driver, for the keys of caches.
  std::string identity() const {
    return info.platform + '\n' + info.name + '\n' + info.driver + '\n';
  }
  /// The limits that the compiler must keep to.
  optimizer::Target target(Schedule schedule, Precision precision) const;
};

std::vector<Device> find_devices();

/// The device that the switches ask for, or nothing if they lead to a mode on the host.
std::optional<Device> choose_device(const Config& config);

}  // namespace pinion::opencl
