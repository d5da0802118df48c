#include "actors/transport/connection.hpp"

#include <fmt/format.h>

#include <caf/io/middleman_actor.hpp>
#include <caf/openssl/manager.hpp>
#include <deque>
#include <random>

namespace pinion::actors {
namespace {

/// Tags a frame, which has three fields: the number of bytes that its sender has received so far,
/// whether it ends a message, and a piece of that message. A frame without bytes is a heartbeat.
using FrameAtom = caf::atom_constant<caf::atom("frame")>;

constexpr int heartbeats_per_second = 4;
/// Frames are small, and the unacknowledged bytes are limited, because CAF buffers all that it is
/// given and cannot write 2 GiB at once. Small frames also show that a peer is alive while a large
/// message is in transit.
constexpr std::size_t max_frame_bytes = 64 << 10;
constexpr std::uint64_t max_unacknowledged = 32 * max_frame_bytes;

class Connection final : public caf::event_based_actor {
 public:
  Connection(caf::actor_config& config, ConnectionSetup setup)
      : caf::event_based_actor(config), setup_(std::move(setup)) {}

  caf::behavior make_behavior() override {
    set_default_handler(caf::drop);
    set_error_handler([](caf::scheduled_actor*, caf::error&) {});
    set_down_handler([this](const caf::down_msg&) { disconnect("closed its connection"); });
    on_heartbeat_timer();
    if (!setup_.address.empty()) dial();
    return {
        [this](const Send& message) { send_message(message); },
        [this](const Accepted& accepted) {
          send(accepted.peer, HelloAtom::value);
          attach_peer(accepted.peer);
        },
        [this](HelloAtom) { attach_peer(caf::actor_cast<caf::actor>(current_sender())); },
        [this](RefusalAtom, const std::string& version) {
          disconnect(fmt::format(
              "speaks the protocol version {}, and this program {}; run the same release on both",
              version, setup_.version));
        },
        [this](FrameAtom, std::uint64_t acknowledged, bool ends_message, const std::string& bytes) {
          acknowledged_ = acknowledged;
          receive_frame(bytes, ends_message);
        },
        [this](const Wake&) { on_heartbeat_timer(); },
        [this](const Quit&) { quit(); }};
  }

  void on_exit() override { peer_ = nullptr; }

 private:
  void disconnect(std::string reason) {
    post(setup_.parent, Disconnected{setup_.node, std::move(reason)});
    quit();
  }

  void dial() {
    const auto [host, port] = parse_address(setup_.address);
    request(system().openssl_manager().actor_handle(), caf::infinite, caf::connect_atom::value,
            host, port)
        .then(
            [this](const caf::node_id&, const caf::strong_actor_ptr& listener,
                   const std::set<std::string>&) {
              if (!listener) return disconnect("is no Pinion worker");
              send(caf::actor_cast<caf::actor>(listener), HelloAtom::value, setup_.version,
                   setup_.handshake.session, setup_.handshake.node, setup_.handshake.timeout);
            },
            [this](const caf::error& error) {
              disconnect(
                  error == caf::sec::cannot_connect_to_node && !error.context().empty()
                      ? "cannot be reached; check its address, and that `pinion worker` listens "
                        "there"
                      : "did not complete the TLS handshake; it must be a Pinion worker, and both "
                        "must have the same certificates");
            });
  }

  void attach_peer(caf::actor peer) {
    peer_ = std::move(peer);
    monitor(peer_);
    silent_intervals_ = 0;
    send_frames();
  }

  /// Sends a heartbeat, or disconnects after the timeout. Silence is counted in timer intervals,
  /// not by the clock, so that a pause of this process is not blamed on the peer.
  void on_heartbeat_timer() {
    if (silent_intervals_++ >= std::uint64_t{setup_.handshake.timeout} * heartbeats_per_second)
      return disconnect(
          fmt::format("was silent for the worker-timeout of {} s", setup_.handshake.timeout));
    if (peer_) send_frame(false, {});
    delayed_send(this, std::chrono::milliseconds(1000 / heartbeats_per_second), Wake{true});
  }

  void send_message(const Send& message) {
    try {
      outgoing_.push_back(message.encode());
    } catch (const std::exception& error) {
      return disconnect(fmt::format("could not be sent a message ({})", error.what()));
    }
    send_frames();
  }

  void send_frames() {
    while (peer_ && !outgoing_.empty() && sent_ - acknowledged_ < max_unacknowledged) {
      std::string bytes = outgoing_.front().substr(sent_of_message_, max_frame_bytes);
      sent_of_message_ += bytes.size();
      const bool ends_message = sent_of_message_ == outgoing_.front().size();
      send_frame(ends_message, std::move(bytes));
      if (!ends_message) continue;
      outgoing_.pop_front();
      sent_of_message_ = 0;
    }
  }

  void send_frame(bool ends_message, std::string bytes) {
    sent_ += bytes.size();
    last_ack_sent_ = received_;
    send(peer_, FrameAtom::value, received_, ends_message, std::move(bytes));
  }

  void receive_frame(const std::string& bytes, bool ends_message) {
    silent_intervals_ = 0;
    received_ += bytes.size();
    send_frames();
    if (peer_ && received_ - last_ack_sent_ >= max_unacknowledged / 4) send_frame(false, {});
    try {
      incoming_ += bytes;
      if (ends_message) setup_.on_message(std::exchange(incoming_, {}));
    } catch (const std::exception& error) {
      disconnect(fmt::format("sent a message that could not be read ({})", error.what()));
    }
  }

  const ConnectionSetup setup_;
  caf::actor peer_;
  std::uint64_t silent_intervals_ = 0;
  std::deque<std::string> outgoing_;
  std::size_t sent_of_message_ = 0;
  std::string incoming_;
  // These count bytes since the connection began.
  std::uint64_t sent_ = 0;
  std::uint64_t acknowledged_ = 0;
  std::uint64_t received_ = 0;
  std::uint64_t last_ack_sent_ = 0;
};

}  // namespace

std::uint64_t new_session_id() {
  std::random_device entropy;
  return std::uniform_int_distribution<std::uint64_t>()(entropy);
}

caf::actor spawn_connection(Network& network, ConnectionSetup setup) {
  return system_of(network).spawn<Connection>(std::move(setup));
}

}  // namespace pinion::actors
