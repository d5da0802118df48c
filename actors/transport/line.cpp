#include "actors/transport/line.hpp"

#include <fmt/format.h>

#include <caf/io/middleman_actor.hpp>
#include <caf/openssl/manager.hpp>
#include <deque>
#include <random>

namespace pinion::actors {
namespace {

/// With the bytes received so far, whether it ends a letter, and a part of one. An empty one is a
/// sign of life.
using FrameAtom = caf::atom_constant<caf::atom("frame")>;

constexpr int ticks_per_second = 4;
/// CAF buffers all that it is given, and cannot write 2 GiB at once. Small frames also show that a
/// peer lives while a large letter passes.
constexpr std::size_t largest_frame = 64 << 10;
constexpr std::uint64_t max_unconfirmed = 32 * largest_frame;

class Line final : public caf::event_based_actor {
 public:
  Line(caf::actor_config& config, LineSetup setup)
      : caf::event_based_actor(config), setup_(std::move(setup)) {}

  caf::behavior make_behavior() override {
    set_default_handler(caf::drop);
    set_error_handler([](caf::scheduled_actor*, caf::error&) {});
    set_down_handler([this](const caf::down_msg&) { lose("closed its connection"); });
    tick();
    if (!setup_.address.empty()) call();
    return {
        [this](const Say& order) { say(order.letter); },
        [this](Parcels& parcels) { say(std::move(parcels)); },
        [this](const Called& called) {
          send(called.caller, HelloAtom::value);
          connect(called.caller);
        },
        [this](HelloAtom) { connect(caf::actor_cast<caf::actor>(current_sender())); },
        [this](RefusalAtom, const std::string& version) {
          lose(fmt::format(
              "speaks the protocol version {}, and this program {}; run the same release on both",
              version, protocol_version()));
        },
        [this](FrameAtom, std::uint64_t confirmed, bool ends_letter, const std::string& bytes) {
          confirmed_ = confirmed;
          hear(bytes, ends_letter);
        },
        [this](const Wake&) { tick(); },
        [this](const Quit&) { quit(); }};
  }

  void on_exit() override { peer_ = nullptr; }

 private:
  void lose(std::string reason) {
    post(setup_.owner, LineLost{setup_.node, std::move(reason)});
    quit();
  }

  void call() {
    const auto [host, port] = parse_address(setup_.address);
    request(system().openssl_manager().actor_handle(), caf::infinite, caf::connect_atom::value,
            host, port)
        .then(
            [this](const caf::node_id&, const caf::strong_actor_ptr& porter,
                   const std::set<std::string>&) {
              if (!porter) return lose("is no Pinion worker");
              send(caf::actor_cast<caf::actor>(porter), HelloAtom::value, protocol_version(),
                   setup_.greeting.session, setup_.greeting.node, setup_.greeting.timeout);
            },
            [this](const caf::error& error) {
              lose(error == caf::sec::cannot_connect_to_node && !error.context().empty()
                       ? "cannot be reached; check its address, and that `pinion worker` listens "
                         "there"
                       : "did not complete the TLS handshake; it must be a Pinion worker, and both "
                         "must have the same certificates");
            });
  }

  void connect(caf::actor peer) {
    peer_ = std::move(peer);
    monitor(peer_);
    silent_ticks_ = 0;
    send_frames();
  }

  /// Silence is counted in ticks, so that a pause of this process is not blamed on the other.
  void tick() {
    if (silent_ticks_++ >= std::uint64_t{setup_.greeting.timeout} * ticks_per_second)
      return lose(
          fmt::format("was silent for the worker-timeout of {} s", setup_.greeting.timeout));
    if (peer_) send_frame(false, {});
    delayed_send(this, std::chrono::milliseconds(1000 / ticks_per_second), Wake{true});
  }

  void say(const Letter& letter) {
    try {
      outgoing_.push_back(serialise(letter));
    } catch (const std::exception& error) {
      return lose(fmt::format("could not be sent a message ({})", error.what()));
    }
    send_frames();
  }

  void send_frames() {
    while (peer_ && !outgoing_.empty() && sent_ - confirmed_ < max_unconfirmed) {
      std::string bytes = outgoing_.front().substr(sent_of_letter_, largest_frame);
      sent_of_letter_ += bytes.size();
      const bool ends_letter = sent_of_letter_ == outgoing_.front().size();
      send_frame(ends_letter, std::move(bytes));
      if (!ends_letter) continue;
      outgoing_.pop_front();
      sent_of_letter_ = 0;
    }
  }

  void send_frame(bool ends_letter, std::string bytes) {
    sent_ += bytes.size();
    reported_ = received_;
    send(peer_, FrameAtom::value, received_, ends_letter, std::move(bytes));
  }

  void hear(const std::string& bytes, bool ends_letter) {
    silent_ticks_ = 0;
    received_ += bytes.size();
    send_frames();
    if (peer_ && received_ - reported_ >= max_unconfirmed / 4) send_frame(false, {});
    try {
      incoming_ += bytes;
      if (ends_letter) post(setup_.owner, Heard{deserialise_letter(std::exchange(incoming_, {}))});
    } catch (const std::exception& error) {
      lose(fmt::format("sent a message that could not be read ({})", error.what()));
    }
  }

  const LineSetup setup_;
  caf::actor peer_;
  std::uint64_t silent_ticks_ = 0;
  std::deque<std::string> outgoing_;
  std::size_t sent_of_letter_ = 0;
  std::string incoming_;
  // In bytes, since the start.
  std::uint64_t sent_ = 0;
  std::uint64_t confirmed_ = 0;
  std::uint64_t received_ = 0;
  std::uint64_t reported_ = 0;
};

}  // namespace

std::uint64_t new_session() {
  std::random_device entropy;
  return std::uniform_int_distribution<std::uint64_t>()(entropy);
}

caf::actor spawn_line(Network& network, LineSetup setup) {
  return system_of(network).spawn<Line>(std::move(setup));
}

}  // namespace pinion::actors
