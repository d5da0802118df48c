#include "actors/transport/mpi_network.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "actors/transport/socket.hpp"
#include "core/support/launched_process.hpp"

namespace pinion::actors {
namespace {

constexpr int heartbeats_per_timeout = 10;

/// MPICH's launcher does not notice a process that ends before it has started MPI, and the others
/// would wait for ever. Their call cannot be cancelled, so the process exits.
MpiPlace await_all_ranks(std::future<MpiPlace> place, std::int64_t timeout, const Log& log) {
  // The other ranks wait longer, so that the launcher ends them after rank 0's message.
  const std::chrono::seconds limit(timeout * (launched_process().rank == 0 ? 6 : 7));
  if (place.wait_for(limit) == std::future_status::ready) return place.get();
  log.print(fmt::format(
      "pinion: not all ranks have joined the job after {} s; one has ended, or does not use mpi, "
      "or is slow to start and needs a longer worker-timeout",
      limit.count()));
  std::_Exit(1);
}

}  // namespace

class MpiNetwork::SessionTransport final : public Transport {
 public:
  SessionTransport(std::weak_ptr<MpiNetwork> network, std::uint64_t session)
      : network_(std::move(network)), session_(session) {}
  ~SessionTransport() override {
    if (const auto network = network_.lock()) network->close(session_);
  }

  void connect(Node /*own*/, Node peer, const std::string& /*address*/) override {
    const auto network = network_.lock();
    if (!network) return;
    const std::scoped_lock lock(network->sessions_mutex_);
    Session& session = network->sessions_.at(session_);
    if (session.peers.insert(peer).second && network->lost_.contains(peer))
      session.receiver.on_lost(peer, network->lost_.at(peer));
  }

  void send(Node peer, Message message) override {
    if (const auto network = network_.lock())
      network->enqueue({Envelope::message, peer, session_}, std::move(message));
  }

  std::shared_ptr<void> yield_cores() override {
    const auto count = [weak = network_](int change) {
      const auto network = weak.lock();
      if (!network) return;
      const std::scoped_lock lock(network->queue_mutex_);
      network->busy_devices_ += change;
      if (network->busy_devices_ == 0) network->has_work_.notify_one();
    };
    count(1);
    return {this, [count](void*) { count(-1); }};
  }

 private:
  std::weak_ptr<MpiNetwork> network_;
  std::uint64_t session_;
};

MpiNetwork::MpiNetwork(const Config& config, std::string version)
    : version_(std::move(version)), timeout_(config.worker_timeout), log_(config) {
  std::promise<MpiPlace> placed;
  std::future<MpiPlace> place = placed.get_future();
  ended_ = std::async(std::launch::async,
                      [this, path = config.mpi_library, placed = std::move(placed)]() mutable {
                        block_signals();
                        std::unique_ptr<MpiLibrary> mpi;
                        try {
                          mpi = MpiLibrary::start(path);
                        } catch (const std::exception&) {
                          return placed.set_exception(std::current_exception());
                        }
                        placed.set_value(mpi->place());
                        try {
                          run(*mpi);
                        } catch (const std::exception& error) {
                          abort_job(*mpi, error.what());
                        }
                      });
  place_ = await_all_ranks(std::move(place), timeout_, log_);
  for (Node rank = 0; rank < place_.ranks; ++rank) {
    addresses_.push_back(fmt::format("rank {}", rank));
    if ((rank == 0) != (place_.rank == 0)) silent_intervals_[rank] = 0;
  }
}

void MpiNetwork::start(AcceptSession accept) {
  const std::scoped_lock lock(queue_mutex_);
  accept_ = std::move(accept);
  has_started_ = true;
  has_work_.notify_one();
}

void MpiNetwork::end() {
  {
    const std::scoped_lock lock(queue_mutex_);
    has_started_ = true;
    if (place_.rank == 0) is_ending_ = true;
  }
  has_work_.notify_one();
  ended_.wait();
}

std::shared_ptr<Transport> MpiNetwork::open(Receiver receiver) {
  const std::scoped_lock lock(sessions_mutex_);
  sessions_[++opened_sessions_].receiver = std::move(receiver);
  return std::make_shared<SessionTransport>(weak_from_this(), opened_sessions_);
}

void MpiNetwork::close(std::uint64_t session) {
  const std::scoped_lock lock(sessions_mutex_);
  for (const Node peer : sessions_.at(session).peers)
    enqueue({Envelope::close_session, peer, session});
  sessions_.erase(session);
  closed_sessions_.insert(session);
}

void MpiNetwork::enqueue(const Envelope& envelope, Message message) {
  const std::scoped_lock lock(queue_mutex_);
  if (is_ending_) return;
  queued_.emplace_back(envelope, std::move(message));
  has_work_.notify_one();
}

void MpiNetwork::run(MpiLibrary& mpi) {
  // Linux otherwise lengthens each pause by 50 µs.
  ::prctl(PR_SET_TIMERSLACK, 1000);
  if (std::unique_lock lock(queue_mutex_); !has_started_)
    has_work_.wait(lock, [&] { return has_started_; });
  check_version(mpi);
  const auto on_prefix = [this](const Envelope& envelope, std::string prefix) {
    if (envelope.kind != Envelope::heartbeat) since_message_ = {};
    const std::scoped_lock lock(sessions_mutex_);
    const Session* session =
        envelope.kind == Envelope::message ? find_session(envelope.session) : nullptr;
    return parse_prefix(std::move(prefix), session != nullptr ? &session->receiver : nullptr);
  };
  MpiChannel channel(mpi, {on_prefix, std::bind_front(&MpiNetwork::on_arrival, this)});
  while (!is_ending_) {
    send_queued(channel);
    watch_peers(mpi, channel);
    poll_and_pause(channel);
  }
  leave_job(mpi, channel);
}

void MpiNetwork::check_version(MpiLibrary& mpi) const {
  std::string first = version_;
  first.resize(128);
  mpi.broadcast(std::as_writable_bytes(std::span(first)));
  first.resize(first.find('\0'));
  if (first != version_)
    throw Error(
        fmt::format("it speaks the protocol version {}, and rank 0 {}; run the same release, built "
                    "with the same CAF, on all ranks",
                    version_, first));
}

void MpiNetwork::send_queued(MpiChannel& channel) {
  std::unique_lock lock(queue_mutex_);
  std::deque queued = std::exchange(queued_, {});
  lock.unlock();
  for (auto& [envelope, message] : queued) channel.send(envelope, std::move(message));
  if (!queued.empty()) since_message_ = {};
}

/// MPI's own waits spin a core, so this thread sleeps for a part of the time since the last
/// message. Each wake-up takes time from a CPU device, so the pauses are longer while one computes.
void MpiNetwork::poll_and_pause(MpiChannel& channel) {
  // A transfer that takes longer than this has probably lost its peer.
  constexpr double max_spin_seconds = 0.1;
  if (channel.poll()) return;
  const double idle = since_message_.seconds();
  if (channel.needs_polling() && idle < max_spin_seconds) return std::this_thread::yield();
  std::unique_lock lock(queue_mutex_);
  const double seconds =
      busy_devices_ > 0 ? std::clamp(idle / 2, 200e-6, 4e-3) : std::clamp(idle / 16, 10e-6, 1e-3);
  if (queued_.empty()) has_work_.wait_for(lock, std::chrono::duration<double>(seconds));
}

/// Silence is counted in intervals, not by the clock, so that a job may be suspended as a whole.
void MpiNetwork::watch_peers(MpiLibrary& mpi, MpiChannel& channel) {
  if (since_heartbeat_.seconds() * heartbeats_per_timeout < timeout_) return;
  since_heartbeat_ = {};
  for (auto& [rank, intervals] : silent_intervals_) {
    if (++intervals <= heartbeats_per_timeout) {
      channel.send({Envelope::heartbeat, rank});
      continue;
    }
    const std::string reason = Silence(timeout_).what();
    if (rank == 0) abort_job(mpi, "rank 0 " + reason);
    report_loss(rank, reason);
  }
}

/// MPI may be finalised only when no message is on its way. So each rank waits until all have
/// received the last that it sent them.
void MpiNetwork::leave_job(MpiLibrary& mpi, MpiChannel& channel) {
  // A lost rank would never answer, and its simulations have reported it.
  if (const std::scoped_lock lock(sessions_mutex_); !lost_.empty()) mpi.abort(1);
  std::set<Node> peers = channel.addressees();
  for (const auto& watched : silent_intervals_) peers.insert(watched.first);
  for (const Node peer : peers) channel.send({Envelope::last, peer});
  for (Node rank = 0; rank < place_.ranks; ++rank) report_loss(rank, "has ended");
  const Stopwatch leaving;
  const auto poll_until = [&](const auto& holds) {
    for (; !holds(); poll_and_pause(channel)) {
      if (leaving.seconds() > timeout_) abort_job(mpi, "another rank did not end in time");
    }
  };
  poll_until([&] { return !channel.is_sending(); });
  poll_until([&, barrier = mpi.enter_barrier()] { return mpi.is_done(barrier); });
  poll_until([&] { return !channel.is_receiving(); });
  mpi.finish();
}

MpiNetwork::Session* MpiNetwork::find_session(std::uint64_t number) {
  // A neighbour's first halos may arrive before anything from rank 0.
  if (accept_ && !is_ending_ && !closed_sessions_.contains(number) && !sessions_.contains(number)) {
    sessions_[number].peers = {0};
    const auto transport = std::make_shared<SessionTransport>(weak_from_this(), number);
    sessions_[number].receiver = accept_(transport);
  }
  return sessions_.contains(number) ? &sessions_.at(number) : nullptr;
}

void MpiNetwork::on_arrival(const Envelope& envelope, Message message) {
  if (silent_intervals_.contains(envelope.peer)) silent_intervals_[envelope.peer] = 0;
  if (envelope.kind != Envelope::heartbeat) since_message_ = {};
  if (envelope.kind == Envelope::last) {
    const std::scoped_lock lock(queue_mutex_);
    is_ending_ = true;
  }
  if (envelope.kind == Envelope::interrupt && !is_ending_ && !std::exchange(has_interrupted_, true))
    ::kill(::getpid(), SIGTERM);
  if (envelope.kind != Envelope::message && envelope.kind != Envelope::close_session) return;
  const std::scoped_lock lock(sessions_mutex_);
  const Session* session = find_session(envelope.session);
  if (session == nullptr) return;
  if (envelope.kind == Envelope::message) return session->receiver.on_message(std::move(message));
  session->receiver.on_lost(envelope.peer, "closed its connection");
}

void MpiNetwork::report_loss(Node rank, const std::string& reason) {
  const std::scoped_lock lock(sessions_mutex_);
  if (!lost_.emplace(rank, reason).second) return;
  for (const auto& [number, session] : sessions_) {
    if (session.peers.contains(rank)) session.receiver.on_lost(rank, reason);
  }
}

void MpiNetwork::abort_job(MpiLibrary& mpi, const std::string& cause) const {
  log_.print(fmt::format("pinion: rank {} ends the job: {}", mpi.place().rank, cause));
  mpi.abort(1);
}

}  // namespace pinion::actors
