// Makes and checks the TLS certificates, with OpenSSL. The connections themselves are left to CAF.
#pragma once

#include <filesystem>
#include <string>

#include "core/support/files.hpp"

namespace pinion::actors {

/// The files that `make_certificates` wrote, checked and copied into memory. CAF reads them again
/// for each connection and ends the process if that fails, so it is given the copies.
class Credentials {
 public:
  /// An empty path means the default folder.
  explicit Credentials(const std::filesystem::path& wanted_folder);

  std::string authority_path() const { return path_of(authority_); }
  std::string certificate_path() const { return path_of(certificate_); }
  std::string key_path() const { return path_of(key_); }

 private:
  static std::string path_of(const Descriptor& file) {
    return "/proc/self/fd/" + std::to_string(file.get());
  }

  Descriptor authority_;
  Descriptor certificate_;
  Descriptor key_;
};

}  // namespace pinion::actors
