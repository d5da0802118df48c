#pragma once

#include <cstdint>
#include <pinion/config.hpp>
#include <string>
#include <vector>

namespace pinion {

/// An OpenCL device.
struct DeviceInfo {
  /// Its place among all devices of all platforms.
  unsigned number = 0;
  /// gpu, acc or cpu.
  ExecutionMode kind = ExecutionMode::cpu;
  std::string name{};
  std::string platform{};
  std::string platform_vendor{};
  std::string driver{};
  std::int64_t compute_units = 0;
  std::int64_t memory_bytes = 0;
  bool has_doubles = false;
};

/// The devices of every platform that answers.
std::vector<DeviceInfo> list_devices();

}  // namespace pinion
