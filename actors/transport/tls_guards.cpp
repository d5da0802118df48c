// CAF hides its TLS connections, so these guards reach them through the hooks that OpenSSL calls
// for each new object, on the thread that creates it.
#include "actors/transport/tls_guards.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <optional>

namespace pinion::actors {

/// Socket streams that are created on this thread clear the error queue before each read or write.
void isolate_tls_errors() {
  thread_local bool is_caf_thread = false;
  is_caf_thread = true;
  static constexpr BIO_callback_fn_ex clear_errors = [](BIO* stream, int operation, const char*,
                                                        std::size_t, int, long, int result,
                                                        std::size_t*) -> long {
    if ((operation == BIO_CB_READ || operation == BIO_CB_WRITE) &&
        BIO_method_type(stream) == BIO_TYPE_SOCKET)
      ERR_clear_error();
    return result;
  };
  CRYPTO_EX_new* const on_new = [](void* stream, void*, CRYPTO_EX_DATA*, int, long, void*) {
    if (is_caf_thread) BIO_set_callback_ex(static_cast<BIO*>(stream), clear_errors);
  };
  [[maybe_unused]] static const int registered =
      BIO_get_ex_new_index(0, nullptr, on_new, nullptr, nullptr);
}

/// Connections that are created on this thread carry a deadline until their handshake is done.
void limit_tls_handshakes(std::chrono::seconds limit) {
  using TimePoint = std::chrono::steady_clock::time_point;
  thread_local std::optional<std::chrono::seconds> thread_limit;
  thread_limit = limit;
  static const int slot = SSL_get_ex_new_index(
      0, nullptr,
      [](void* made, void*, CRYPTO_EX_DATA* slots, int own_slot, long, void*) {
        if (!thread_limit) return;
        CRYPTO_set_ex_data(slots, own_slot, new TimePoint(TimePoint::clock::now() + *thread_limit));
        SSL_set_info_callback(static_cast<SSL*>(made), [](const SSL* connection, int event, int) {
          auto& deadline = *static_cast<TimePoint*>(SSL_get_ex_data(connection, slot));
          if (event == SSL_CB_HANDSHAKE_DONE) deadline = TimePoint::max();
          if (TimePoint::clock::now() > deadline) shutdown(SSL_get_fd(connection), SHUT_RDWR);
        });
      },
      nullptr,
      [](void*, void* deadline, CRYPTO_EX_DATA*, int, long, void*) {
        delete static_cast<TimePoint*>(deadline);
      });
}

}  // namespace pinion::actors
