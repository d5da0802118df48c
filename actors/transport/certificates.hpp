// Makes and checks the TLS certificates, with OpenSSL.
#pragma once

#include <filesystem>
#include <memory>

struct ssl_ctx_st;

namespace pinion::actors {

/// The settings of TLS connections, on which both ends must present a trusted certificate.
using TlsContext = std::shared_ptr<ssl_ctx_st>;

/// Reads and checks the files that `make_certificates` wrote. An empty path means the default
/// folder.
TlsContext load_certificates(const std::filesystem::path& wanted_folder);

}  // namespace pinion::actors
