// Lending devices to simulations on other machines. docs/scaling.md describes it.
#pragma once

#include <filesystem>
#include <memory>
#include <pinion/devices.hpp>
#include <string>
#include <vector>

namespace pinion {

/// Writes what workers and their users need to trust each other, and returns the folder. Without
/// one, it is the default of the `certificates` switch. It replaces no file.
std::filesystem::path make_certificates(const std::filesystem::path& wanted_folder = {});

/// Offers the devices that the switches leave, until its last copy is destroyed. It runs the code
/// of anyone who has the certificates.
class Worker {
 public:
  static constexpr const char* default_address = "127.0.0.1:7470";

  /// The address is "HOST:PORT". Port 0 takes a free one.
  explicit Worker(const Config& config, const std::string& address = default_address);

  /// With the port that it has.
  const std::string& address() const { return address_; }
  const std::vector<DeviceInfo>& devices() const { return devices_; }

 private:
  struct Impl;

  std::string address_;
  std::vector<DeviceInfo> devices_;
  std::shared_ptr<Impl> impl_;
};

}  // namespace pinion
