#include "actors/transport/tls_network.hpp"

#include <fmt/format.h>

#include <future>
#include <list>
#include <map>
#include <random>

#include "actors/transport/handshake.hpp"
#include "actors/transport/tls_connection.hpp"

namespace pinion::actors {
namespace {

std::unique_ptr<TlsStream> dial_worker(const TlsContext& context, const std::string& address,
                                       const Handshake& own, const Deadline& deadline) {
  auto stream = std::make_unique<TlsStream>(context, dial(parse_address(address), deadline),
                                            TlsStream::client);
  std::optional<std::string> other_version;
  try {
    other_version = offer_handshake(*stream, own, deadline);
  } catch (const Silence&) {
    throw;
  } catch (const Disconnection&) {
    throw Disconnection(
        "did not complete the TLS handshake; it must be a Pinion worker, and both must have the "
        "same certificates");
  }
  if (!other_version) return stream;
  throw Disconnection(
      fmt::format("speaks the protocol version {}, and this program {}; run the same release, "
                  "built with the same CAF, on both",
                  *other_version, own.version));
}

class TlsTransport final : public Transport {
 public:
  TlsTransport(TlsContext context, Handshake session)
      : context_(std::move(context)), session_(std::move(session)) {}

  /// This must come before any connection.
  void set_receiver(Receiver receiver) { receiver_ = std::move(receiver); }

  void connect(Node own, Node peer, const std::string& address) override {
    // Of two nodes, the one with the lower number dials.
    TlsConnection::Dial dial;
    Handshake handshake = session_;
    handshake.node = own;
    if (own < peer) dial = std::bind_front(dial_worker, context_, address, handshake);
    connection_to(peer, std::move(dial));
  }

  void send(Node peer, Message message) override { connection_to(peer).send(std::move(message)); }

  /// Returns the connection to a peer. A new one waits to be dialled, unless it is given `dial`.
  TlsConnection& connection_to(Node peer, TlsConnection::Dial dial = {}) {
    const std::scoped_lock lock(mutex_);
    return connections_.try_emplace(peer, peer, receiver_, session_.timeout, std::move(dial))
        .first->second;
  }

 private:
  TlsContext context_;
  Handshake session_;
  Receiver receiver_;
  std::mutex mutex_;
  std::map<Node, TlsConnection> connections_;
};

class TlsNetwork final : public Network {
 public:
  TlsNetwork(const Config& config, std::string version)
      : context_(load_certificates(config.certificates)),
        version_(std::move(version)),
        timeout_(config.worker_timeout) {
    addresses_.insert(addresses_.end(), config.workers.begin(), config.workers.end());
  }

  const std::vector<std::string>& addresses() const override { return addresses_; }

  std::shared_ptr<Transport> open(Receiver receiver) override {
    std::random_device entropy;
    const auto transport = std::make_shared<TlsTransport>(
        context_,
        Handshake{version_, std::uniform_int_distribution<std::uint64_t>()(entropy), 0, timeout_});
    transport->set_receiver(std::move(receiver));
    return transport;
  }

 private:
  TlsContext context_;
  std::string version_;
  unsigned timeout_;
  std::vector<std::string> addresses_{""};
};

/// Checks each caller's handshake on a thread of its own, and passes its stream to its session.
class TlsListener {
 public:
  TlsListener(Address& address, const Config& config, std::string version, Log log,
              AcceptSession accept)
      : context_(load_certificates(config.certificates)),
        version_(std::move(version)),
        timeout_(config.worker_timeout),
        log_(std::move(log)),
        accept_(std::move(accept)),
        socket_(listen_at(address)) {}

 private:
  void run(const std::stop_token& stop) {
    // Further callers wait in the queue of the operating system.
    constexpr std::size_t max_handshakes = 256;
    block_signals();
    std::list<std::future<void>> handshakes;
    while (!stop.stop_requested()) {
      if (handshakes.size() == max_handshakes)
        handshakes.front().wait_for(std::chrono::milliseconds(50));
      handshakes.remove_if([](const std::future<void>& one) {
        return one.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
      });
      Socket caller = handshakes.size() < max_handshakes ? accept_from(*socket_) : nullptr;
      if (!caller) continue;
      try {
        // An exception stays in the future, and so only drops the caller.
        handshakes.push_back(std::async(std::launch::async, &TlsListener::take_handshake, this,
                                        std::move(caller), Deadline(timeout_, stop)));
      } catch (const std::system_error& error) {
        log_.warn(fmt::format("dropped a caller: {}", error.what()));
      }
    }
  }

  void take_handshake(Socket caller, const Deadline& deadline) {
    auto stream = std::make_unique<TlsStream>(context_, std::move(caller), TlsStream::server);
    const ReceivedHandshake peer = read_handshake(*stream, version_, deadline);
    answer_handshake(*stream, peer, version_, deadline);
    if (peer.version == version_)
      return session_of(peer)->connection_to(peer.node).attach(std::move(stream));
    log_.warn(fmt::format(
        "refused a peer: this worker speaks the protocol version {}, and the peer {:.80}", version_,
        peer.version));
    // Closing first, with unread bytes, could make the peer lose the refusal.
    while (true) stream->read(1, deadline);
  }

  std::shared_ptr<TlsTransport> session_of(const Handshake& handshake) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(sessions_, [](const auto& one) { return one.second.expired(); });
    std::shared_ptr<TlsTransport> transport = sessions_[handshake.session].lock();
    if (transport) return transport;
    sessions_[handshake.session] = transport = std::make_shared<TlsTransport>(context_, handshake);
    transport->set_receiver(accept_(transport));
    // If another worker has dialled first, the session ends unless node 0 follows in time.
    transport->connection_to(0);
    return transport;
  }

  TlsContext context_;
  std::string version_;
  unsigned timeout_;
  Log log_;
  AcceptSession accept_;
  Socket socket_;
  std::mutex mutex_;
  std::map<std::uint64_t, std::weak_ptr<TlsTransport>> sessions_;
  std::jthread thread_{[this](const std::stop_token& stop) { run(stop); }};
};

}  // namespace

std::shared_ptr<Network> make_tls_network(const Config& config, const std::string& version) {
  return std::make_shared<TlsNetwork>(config, version);
}

std::shared_ptr<void> listen_for_tls(Address& address, const Config& config,
                                     const std::string& version, const Log& log,
                                     AcceptSession accept) {
  return std::make_shared<TlsListener>(address, config, version, log, std::move(accept));
}

}  // namespace pinion::actors
