#include "actors/transport/network.hpp"

#include <caf/actor_system_config.hpp>
#include <caf/io/middleman.hpp>
#include <caf/openssl/manager.hpp>
#include <caf/thread_hook.hpp>
#include <charconv>
#include <future>

#include "actors/base/caf.hpp"
#include "actors/transport/certificates.hpp"
#include "actors/transport/tls_guards.hpp"
#include "core/support/messages.hpp"

namespace pinion::actors {

class Network {
 public:
  explicit Network(const Config& config)
      : credentials_(config.certificates), timeout_(config.worker_timeout), system_(configured()) {}

  caf::actor_system& system() { return system_; }

 private:
  class ThreadHook final : public caf::thread_hook {
   public:
    explicit ThreadHook(unsigned timeout) : timeout_(timeout) {}

    void init(caf::actor_system& /*system*/) override {}
    void thread_started() override {
      isolate_tls_errors();
      limit_tls_handshakes(timeout_);
    }
    void thread_terminates() override {}

   private:
    std::chrono::seconds timeout_;
  };

  caf::actor_system_config& configured() {
    // With this many threads, connections keep sending heartbeats while some of them serialise
    // large messages.
    constexpr unsigned threads = 4;
    configure_scheduler(settings_, threads);
    settings_.load<caf::io::middleman>().load<caf::openssl::manager>().add_thread_hook<ThreadHook>(
        timeout_);
    settings_.set("middleman.workers", 0);
    settings_.openssl_cafile = credentials_.authority_path();
    settings_.openssl_certificate = credentials_.certificate_path();
    settings_.openssl_key = credentials_.key_path();
    return settings_;
  }

  Credentials credentials_;
  unsigned timeout_;
  caf::actor_system_config settings_;
  caf::actor_system system_;
};

namespace {

/// Destroys the network, but waits for at most a second. CAF waits for each peer to close its side,
/// which a frozen or unreachable peer never does.
void close_network(Network* network) {
  std::packaged_task<void()> closing(
      [last = std::unique_ptr<Network>(network)]() mutable { last.reset(); });
  const std::future<void> closed = closing.get_future();
  std::thread closer(std::move(closing));
  if (closed.wait_for(std::chrono::seconds(1)) == std::future_status::ready) return closer.join();
  closer.detach();
}

}  // namespace

Address parse_address(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  Address address{text.substr(0, colon), 0};
  const bool is_bracketed = address.host.starts_with('[') && address.host.ends_with(']');
  if (is_bracketed) address.host = address.host.substr(1, address.host.size() - 2);
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data() + (colon + 1), end, address.port);
  if (colon == std::string::npos || address.host.empty() || error != std::errc{} || stop != end ||
      address.host.find_first_of(is_bracketed ? "/ " : "/ :") != std::string::npos)
    reject("'{}' is no address; write HOST:PORT, as in node7:7470 or [::1]:7470", text);
  return address;
}

std::string format_address(const Address& address) {
  const bool is_ipv6 = address.host.find(':') != std::string::npos;
  return fmt::format("{}:{}", is_ipv6 ? '[' + address.host + ']' : address.host, address.port);
}

std::shared_ptr<Network> open_network(const Config& config) {
  return {new Network(config), close_network};
}

caf::actor_system& system_of(Network& network) { return network.system(); }

}  // namespace pinion::actors
