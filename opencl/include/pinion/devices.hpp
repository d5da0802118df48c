// The OpenCL devices of a machine. docs/devices.md describes how they are chosen and configured.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <pinion/config.hpp>
#include <string>
#include <vector>

// OpenCL's handles point to these, so its headers are needed only by code that uses them.
// NOLINTBEGIN(bugprone-reserved-identifier)
struct _cl_command_queue;
struct _cl_context;
struct _cl_device_id;
struct _cl_kernel;
// NOLINTEND(bugprone-reserved-identifier)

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
  bool has_out_of_order_queues = false;
  std::vector<std::string> extensions{};
};

/// The devices of every platform that answers.
std::vector<DeviceInfo> list_devices();

/// How a device config has a kernel built and launched.
struct KernelSettings {
  /// `OPTIMIZATION_FLAGS`, or `-cl-opt-disable` if `ENABLE_OPTIMIZATIONS` is false.
  std::string flags{};
  /// 0 if it is not given.
  std::int64_t local_size = 0;
  bool writes_source = false;
  bool reuses_source = false;
  bool shows_log = false;
  /// All of the kernel's keys as they were written, those that Pinion does not know included.
  std::map<std::string, std::string> values{};
};

/// A kernel that is built for one device. The handles are valid while any copy of this lives.
struct DeviceKernel {
  DeviceInfo device{};
  KernelSettings settings{};
  std::string build_log{};

  _cl_device_id* device_id = nullptr;
  /// One for each platform.
  _cl_context* context = nullptr;
  /// One for each device: in order, and with profiling.
  _cl_command_queue* queue = nullptr;
  std::shared_ptr<_cl_kernel> kernel{};
};

/// The devices that the switches `platform-filter`, `device-config` and `devices` leave, over all
/// platforms. Any thread may call it, and copies share its contexts and queues.
class DeviceManager {
 public:
  /// If a switch leaves no device, the error lists those that exist.
  explicit DeviceManager(const Config& config = {});

  const std::vector<DeviceInfo>& devices() const;

  /// Builds a kernel for every device, with the flags at the top of the device config.
  std::vector<DeviceKernel> build_kernel(const std::string& source, const std::string& name) const;
  /// Builds it for one, with the settings that the device config has there for that name.
  DeviceKernel build_kernel(const std::string& source, const std::string& name,
                            const DeviceInfo& device) const;

  /// A device config that selects these devices, and keeps the settings of the one that was read.
  std::string device_config() const;

  /// What to do about a driver that is installed but out of the loader's sight, or nothing.
  static std::string driver_advice();

 private:
  class Inside;
  std::shared_ptr<Inside> inside_;
};

}  // namespace pinion
