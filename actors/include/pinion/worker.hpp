// Offers this machine's devices to simulations on other machines. docs/how-to/scaling.md describes
// how.
#pragma once

#include <filesystem>
#include <memory>
#include <pinion/devices.hpp>
#include <string>
#include <vector>

namespace pinion {

/// Writes the certificates with which workers and their clients trust each other, and returns their
/// folder. An empty path means the default of the `certificates` switch. No file is overwritten.
std::filesystem::path make_certificates(const std::filesystem::path& wanted_folder = {});

/// Offers the devices that the switches select, until the last copy of this object is destroyed. A
/// worker runs the code of anyone who has the certificates.
class Worker {
 public:
  static constexpr const char* default_address = "127.0.0.1:7470";

  /// Listens on `address`, which is "HOST:PORT". Port 0 picks a free port.
  explicit Worker(const Config& config, const std::string& address = default_address);

  /// Returns the address, with the port on which the worker actually listens.
  const std::string& address() const { return address_; }
  const std::vector<DeviceInfo>& devices() const { return devices_; }

 private:
  struct Impl;

  std::string address_;
  std::vector<DeviceInfo> devices_;
  std::shared_ptr<Impl> impl_;
};

}  // namespace pinion
