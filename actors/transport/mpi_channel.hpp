#pragma once

#include <deque>
#include <list>
#include <map>
#include <optional>
#include <set>

#include "actors/transport/mpi_library.hpp"
#include "actors/transport/transport.hpp"

namespace pinion::actors {

/// What a rank tells another.
struct Envelope {
  enum Kind : std::uint32_t {
    message,
    close_session,
    heartbeat,
    hurry,      ///< The sender is receiving a message that moves only while both ranks poll.
    interrupt,  ///< Rank 0 is to act as on SIGTERM.
    last,       ///< The job is ending, and the sender will send nothing more.
  };

  Kind kind = message;
  /// The receiver while it is on its way out, and the sender once it has arrived.
  Node peer = 0;
  std::uint64_t session = 0;
};

/// Sends and receives envelopes with their messages, in order for each pair of ranks. No call
/// waits, and only `poll` makes progress.
class MpiChannel {
 public:
  struct Handlers {
    /// Returns the result of `parse_prefix`.
    std::function<Message(const Envelope&, std::string prefix)> on_prefix;
    std::function<void(const Envelope&, Message)> on_arrival;
  };

  MpiChannel(MpiLibrary& mpi, Handlers handlers) : mpi_(mpi), handlers_(std::move(handlers)) {}

  void send(const Envelope& envelope, Message message = {});
  /// Returns whether any message has begun to arrive, or has arrived.
  bool poll();

  bool is_sending() const { return !departures_.empty(); }
  bool is_receiving() const { return !arrivals_.empty(); }
  /// Whether a message is on its way that moves only as fast as `poll` is called.
  bool needs_polling() const;
  /// Returns the ranks to which anything has been sent.
  const std::set<Node>& addressees() const { return addressees_; }

 private:
  using Requests = std::deque<MpiLibrary::Request>;

  struct Departure {
    Node to = 0;
    /// The memory that MPI is reading.
    std::vector<SharedBytes> parts{};
    Requests requests{};
    bool is_urgent = false;
  };

  struct Arrival {
    Envelope envelope{};
    std::string prefix{};
    /// The bytes of the prefix that are still to be asked for.
    std::size_t missing_bytes = 0;
    std::optional<Message> message{};
    Requests requests{};
    /// The polls that have found it incomplete.
    int polls = 0;
  };

  bool take_envelope();
  /// Returns whether the arrival is complete.
  bool advance(Arrival& arrival);
  void receive(std::span<std::byte> into, Arrival& arrival);
  bool are_done(Requests& requests);

  MpiLibrary& mpi_;
  Handlers handlers_;
  std::list<Departure> departures_;
  std::map<Node, std::deque<Arrival>> arrivals_;
  std::set<Node> addressees_;
  bool has_sent_last_ = false;
};

}  // namespace pinion::actors
