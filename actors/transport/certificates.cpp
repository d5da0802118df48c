#include "actors/transport/certificates.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <memory>
#include <pinion/worker.hpp>

#include "core/support/files.hpp"
#include "core/support/messages.hpp"

namespace pinion {
namespace {

namespace fs = std::filesystem;

constexpr const char* authority_file = "authority.pem";
constexpr const char* certificate_file = "certificate.pem";
constexpr const char* key_file = "key.pem";

template <class T, auto release>
using Owned = std::unique_ptr<T, std::integral_constant<decltype(release), release>>;
using Bio = Owned<BIO, BIO_free>;
using Certificate = Owned<X509, X509_free>;
using Key = Owned<EVP_PKEY, EVP_PKEY_free>;

fs::path folder_or_default(const fs::path& folder) {
  if (!folder.empty()) return folder;
  const fs::path own = user_folder("XDG_CONFIG_HOME", ".config");
  if (own.empty()) reject("there is no home folder for certificates; name one with --certificates");
  return own / "certificates";
}

void expect_success(bool has_succeeded) {
  if (!has_succeeded)
    throw Error(fmt::format("OpenSSL cannot make certificates: {}",
                            ERR_error_string(ERR_get_error(), nullptr)));
}

Key new_key() {
  Key key(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"));
  expect_success(key != nullptr);
  return key;
}

/// Returns a signed certificate for `key`. If `issuer` is null, it is the self-signed certificate
/// of an authority.
Certificate certify(const std::string& name, EVP_PKEY* key, X509* issuer, EVP_PKEY* issuer_key) {
  constexpr long day = 24 * 3600;
  Certificate made(X509_new());
  X509* const x = made.get();
  std::uint64_t serial = 0;
  expect_success(x != nullptr &&
                 RAND_bytes(reinterpret_cast<unsigned char*>(&serial), sizeof serial) == 1);
  const std::string subject = fmt::format("{} {:016x}", name, serial);
  const Owned<X509_EXTENSION, X509_EXTENSION_free> role(
      X509V3_EXT_conf_nid(nullptr, nullptr, NID_basic_constraints,
                          issuer != nullptr ? "critical,CA:FALSE" : "critical,CA:TRUE"));
  // The validity starts a day ago, to allow for machines whose clocks lag.
  expect_success(role && X509_set_version(x, X509_VERSION_3) == 1 &&
                 ASN1_INTEGER_set_uint64(X509_get_serialNumber(x), serial) == 1 &&
                 X509_gmtime_adj(X509_getm_notBefore(x), -day) != nullptr &&
                 X509_gmtime_adj(X509_getm_notAfter(x), 3650 * day) != nullptr &&
                 X509_NAME_add_entry_by_txt(X509_get_subject_name(x), "CN", MBSTRING_ASC,
                                            reinterpret_cast<const unsigned char*>(subject.c_str()),
                                            -1, -1, 0) == 1 &&
                 X509_set_issuer_name(x, X509_get_subject_name(issuer != nullptr ? issuer : x)) ==
                     1 &&
                 X509_set_pubkey(x, key) == 1 && X509_add_ext(x, role.get(), -1) == 1 &&
                 X509_sign(x, issuer_key, nullptr) > 0);
  return made;
}

template <class Write>
void write_pem(const fs::path& path, const Write& write) {
  const Bio text(BIO_new(BIO_s_mem()));
  expect_success(text && write(text.get()) == 1);
  char* bytes = nullptr;
  const auto size = static_cast<std::size_t>(BIO_get_mem_data(text.get(), &bytes));
  AtomicFile file(path);
  fs::permissions(file.temporary_path(), fs::perms::owner_read | fs::perms::owner_write);
  file.append({bytes, size});
  file.commit(Durability::synced);
}

/// Copies the file into memory behind `copy`, and returns the object that `parse` reads from it.
template <class Parse>
auto* read_pem(const fs::path& path, const Parse& parse) {
  const std::string text = read_text_file(path);
  const Bio source(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
  pem_password_cb* const no_password = [](char*, int, int, void*) { return -1; };
  auto* parsed = parse(source.get(), nullptr, no_password, nullptr);
  ERR_clear_error();
  if (parsed == nullptr)
    reject("{} is damaged, is not in the PEM format, or needs a password", path.string());
  return parsed;
}

}  // namespace

fs::path make_certificates(const fs::path& wanted_folder) {
  fs::path folder = folder_or_default(wanted_folder);
  std::error_code failure;
  for (const char* name : {authority_file, certificate_file, key_file}) {
    if (fs::exists(folder / name, failure))
      reject("{} exists; to make new certificates, remove the folder or name another",
             (folder / name).string());
  }
  fs::create_directories(folder, failure);
  if (failure) reject("cannot make the folder {}: {}", folder.string(), failure.message());

  // The authority's key is not kept, so nobody can ever sign another certificate.
  const Key authority_key = new_key();
  const Key key = new_key();
  const Certificate authority =
      certify("Pinion authority", authority_key.get(), nullptr, authority_key.get());
  const Certificate certificate =
      certify("Pinion peer", key.get(), authority.get(), authority_key.get());
  write_pem(folder / key_file, [&](BIO* to) {
    return PEM_write_bio_PrivateKey(to, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });
  write_pem(folder / certificate_file,
            [&](BIO* to) { return PEM_write_bio_X509(to, certificate.get()); });
  write_pem(folder / authority_file,
            [&](BIO* to) { return PEM_write_bio_X509(to, authority.get()); });
  return folder;
}

namespace actors {

TlsContext load_certificates(const fs::path& wanted_folder) {
  const fs::path folder = folder_or_default(wanted_folder);
  for (const char* name : {authority_file, certificate_file, key_file}) {
    if (std::error_code ignored; fs::exists(folder / name, ignored)) continue;
    reject(
        "workers need certificates, but there is no {}; make them once with `pinion certificates`, "
        "and copy that folder to each machine",
        (folder / name).string());
  }
  const Certificate authority(read_pem(folder / authority_file, PEM_read_bio_X509));
  const Certificate certificate(read_pem(folder / certificate_file, PEM_read_bio_X509));
  const Key key(read_pem(folder / key_file, PEM_read_bio_PrivateKey));
  const bool is_pair = X509_check_private_key(certificate.get(), key.get()) == 1;

  const Owned<X509_STORE, X509_STORE_free> trusted(X509_STORE_new());
  const Owned<X509_STORE_CTX, X509_STORE_CTX_free> check(X509_STORE_CTX_new());
  X509_STORE_add_cert(trusted.get(), authority.get());
  X509_STORE_CTX_init(check.get(), trusted.get(), certificate.get(), nullptr);
  // A TLS context uses the system's security level and refuses weak keys, so this check does too.
  X509_VERIFY_PARAM_set_auth_level(X509_STORE_CTX_get0_param(check.get()), 2);
  const bool is_trusted = X509_verify_cert(check.get()) == 1;
  ERR_clear_error();
  if (!is_pair) reject("{} is not the key of {}", (folder / key_file).string(), certificate_file);
  if (!is_trusted) {
    reject("{} is not valid under {}: {}", (folder / certificate_file).string(), authority_file,
           X509_verify_cert_error_string(X509_STORE_CTX_get_error(check.get())));
  }

  TlsContext context(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  if (!context || SSL_CTX_load_verify_file(context.get(), (folder / authority_file).c_str()) != 1 ||
      SSL_CTX_use_certificate_chain_file(context.get(), (folder / certificate_file).c_str()) != 1 ||
      SSL_CTX_use_PrivateKey(context.get(), key.get()) != 1)
    reject("cannot use the certificates in {}: {}", folder.string(),
           ERR_error_string(ERR_get_error(), nullptr));
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  SSL_CTX_set_min_proto_version(context.get(), TLS1_3_VERSION);
  SSL_CTX_set_num_tickets(context.get(), 0);
  return context;
}

}  // namespace actors
}  // namespace pinion
