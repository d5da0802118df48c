// Interprets a device config: a file in SG++'s format, with settings for devices and kernels.
#pragma once

#include <optional>
#include <pinion/devices.hpp>

#include "opencl/device/config_tree.hpp"

namespace pinion::opencl {

/// The part of a device config that applies to one device.
struct DeviceSettings {
  /// The settings of any kernel that has no entry of its own.
  KernelSettings common{};
  /// The settings of kernels, by name or by a pattern with wildcards.
  std::map<std::string, KernelSettings> kernels{};
  std::optional<Precision> precision{};

  /// Returns the entry with the kernel's name, or else the entry of the longest matching pattern,
  /// or else null.
  const KernelSettings* entry_for(const std::string& kernel) const;
  const KernelSettings& of(const std::string& kernel) const;
  /// Returns whether any setting needs each kernel to be built and launched by itself.
  bool shapes_kernels() const {
    return !kernels.empty() || common.local_size > 0 || common.writes_source ||
           common.reuses_source;
  }
};

class DeviceConfig {
 public:
  /// Makes a config that selects every device.
  DeviceConfig() = default;
  /// Parses and checks all of the text, including the parts for other machines' devices.
  explicit DeviceConfig(std::string_view text);

  /// Returns whether the config asks for the chosen devices to be printed.
  bool is_verbose() const { return is_verbose_; }
  /// Returns warnings about unknown keys that look like typos of known ones.
  const std::vector<std::string>& warnings() const { return warnings_; }

  /// Returns a device's settings, or nothing if the config excludes the device. `all` lists the
  /// machine's devices.
  std::optional<DeviceSettings> settings_for(const DeviceInfo& device,
                                             const std::vector<DeviceInfo>& all) const;

  /// Returns the text of this config, changed to select the `chosen` devices.
  std::string rewritten_for(const std::vector<DeviceInfo>& chosen,
                            const std::vector<DeviceInfo>& all) const;

 private:
  struct Entry {
    std::optional<std::int64_t> count;
    std::optional<std::int64_t> select;
    DeviceSettings settings;
  };

  Entry read_device(const ConfigNode& node, const DeviceSettings& common);
  void warn_of_typos(const ConfigNode& node, const std::vector<std::string>& known);

  std::optional<ConfigNode> tree_;
  /// The entries, by platform name and device name.
  std::map<std::pair<std::string, std::string>, Entry> entries_;
  bool is_verbose_ = false;
  std::vector<std::string> warnings_;
};

}  // namespace pinion::opencl
