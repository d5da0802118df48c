// What a file in SG++'s format says about devices and kernels.
#pragma once

#include <optional>
#include <pinion/devices.hpp>

#include "opencl/device/config_tree.hpp"

namespace pinion::opencl {

/// The part that applies to one device.
struct DeviceSettings {
  /// For a kernel that has no entry.
  KernelSettings common{};
  /// By name, or by a pattern with wildcards.
  std::map<std::string, KernelSettings> kernels{};
  std::optional<Precision> precision{};

  /// The entry of that name, or else that of the longest pattern that matches, or null.
  const KernelSettings* entry_for(const std::string& kernel) const;
  const KernelSettings& of(const std::string& kernel) const;
};

class DeviceConfig {
 public:
  /// One that takes every device.
  DeviceConfig() = default;
  /// Checks all of the text, the parts for other machines included.
  explicit DeviceConfig(std::string_view text);

  /// Whether it asks for discovery to be printed.
  bool is_verbose() const { return is_verbose_; }
  /// About keys that look like slips for known ones.
  const std::vector<std::string>& doubts() const { return doubts_; }

  /// Nothing if it leaves the device out. `all` are the machine's devices.
  std::optional<DeviceSettings> settings_for(const DeviceInfo& device,
                                             const std::vector<DeviceInfo>& all) const;

  /// Its own text, changed to select the `chosen` ones.
  std::string rewritten_for(const std::vector<DeviceInfo>& chosen,
                            const std::vector<DeviceInfo>& all) const;

 private:
  struct Entry {
    std::optional<std::int64_t> count;
    std::optional<std::int64_t> select;
    DeviceSettings settings;
  };

  Entry read_device(const ConfigNode& node, const DeviceSettings& common);
  void note_slips(const ConfigNode& node, const std::vector<std::string>& known);

  std::optional<ConfigNode> tree_;
  /// By the names of the platform and the device.
  std::map<std::pair<std::string, std::string>, Entry> entries_;
  bool is_verbose_ = false;
  std::vector<std::string> doubts_;
};

}  // namespace pinion::opencl
