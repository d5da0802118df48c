// The OpenCL devices of a machine. docs/how-to/devices.md describes how they are chosen and
// configured.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <pinion/config.hpp>
#include <string>
#include <vector>

// OpenCL's handles point to these types. Declaring them here means that only code which uses the
// handles needs OpenCL's headers.
// NOLINTBEGIN(bugprone-reserved-identifier)
struct _cl_command_queue;
struct _cl_context;
struct _cl_device_id;
struct _cl_kernel;
// NOLINTEND(bugprone-reserved-identifier)

namespace pinion {

/// Describes an OpenCL device.
struct DeviceInfo {
  /// The device's index among all devices of all platforms.
  unsigned number = 0;
  /// The kind of device: `gpu`, `acc` or `cpu`.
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

/// Lists the devices of every platform. A platform that fails to answer is skipped.
std::vector<DeviceInfo> list_devices();

/// The settings that a device config gives for building and launching a kernel.
struct KernelSettings {
  /// The build flags: `OPTIMIZATION_FLAGS`, or `-cl-opt-disable` if `ENABLE_OPTIMIZATIONS` is
  /// false.
  std::string flags{};
  /// The value of `LOCAL_SIZE`, or 0 if it is not given.
  std::int64_t local_size = 0;
  bool writes_source = false;
  bool reuses_source = false;
  bool shows_log = false;
  /// All of the kernel's keys and values as they were written, including keys unknown to Pinion.
  std::map<std::string, std::string> values{};
};

/// A kernel that is built for one device. The handles are valid while any copy of this object
/// exists.
struct DeviceKernel {
  DeviceInfo device{};
  KernelSettings settings{};
  std::string build_log{};

  _cl_device_id* device_id = nullptr;
  /// The context, which all chosen devices of a platform share.
  _cl_context* context = nullptr;
  /// The device's queue, which runs in order and has profiling enabled.
  _cl_command_queue* queue = nullptr;
  std::shared_ptr<_cl_kernel> kernel{};
};

/// Gives access to the devices, on all platforms, that remain after the switches `platform-filter`,
/// `device-config` and `devices`. Any thread may call it, and copies share its contexts and queues.
class DeviceManager {
 public:
  /// Throws if a switch leaves no device. The error lists the devices that exist.
  explicit DeviceManager(const Config& config = {});

  const std::vector<DeviceInfo>& devices() const;

  /// Builds a kernel for every device, with the flags at the top level of the device config.
  std::vector<DeviceKernel> build_kernel(const std::string& source, const std::string& name) const;
  /// Builds a kernel for one device, with the device config's settings for that device and name.
  DeviceKernel build_kernel(const std::string& source, const std::string& name,
                            const DeviceInfo& device) const;

  /// Returns the text of a device config that selects these devices, and keeps the settings of the
  /// config that was read.
  std::string device_config() const;

  /// Returns advice if a driver is installed but the OpenCL loader does not find it, and otherwise
  /// an empty string.
  static std::string driver_advice();

 private:
  class Impl;
  std::shared_ptr<Impl> impl_;
};

}  // namespace pinion
