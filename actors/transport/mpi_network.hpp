// The transport between the ranks of an MPI job. A rank's number is its node.
#pragma once

#include <condition_variable>
#include <future>
#include <thread>

#include "actors/transport/mpi_channel.hpp"
#include "core/support/log.hpp"
#include "core/support/stopwatch.hpp"

namespace pinion::actors {

/// Has the one thread that calls MPI, and passes each message to its session. Rank 0 and each other
/// rank watch each other by heartbeats, since a launcher notices only a rank that has ended.
class MpiNetwork final : public Network, public std::enable_shared_from_this<MpiNetwork> {
 public:
  /// Starts MPI, and waits for all ranks. They must speak this protocol version.
  MpiNetwork(const Config& config, std::string version);
  ~MpiNetwork() override { end(); }

  const MpiPlace& place() const { return place_; }
  /// Lets messages flow. On rank 0 nothing is ever accepted.
  void start(AcceptSession accept);

  const std::vector<std::string>& addresses() const override { return addresses_; }
  std::shared_ptr<Transport> open(Receiver receiver) override;

  /// Has rank 0 send itself SIGTERM, the first time that any rank calls this.
  void interrupt_rank_0() { enqueue({Envelope::interrupt, 0}); }
  /// Returns whether the job has ended within this time.
  bool wait_for_end(std::chrono::milliseconds time) const {
    return ended_.wait_for(time) == std::future_status::ready;
  }
  /// On rank 0, ends the job. On all ranks, waits until MPI has been finalised.
  void end();

 private:
  class SessionTransport;

  struct Session {
    Receiver receiver{};
    /// The ranks that are told when the session closes.
    std::set<Node> peers{};
  };

  void enqueue(const Envelope& envelope, Message message = {});
  void close(std::uint64_t session);

  // The rest runs on the thread that calls MPI.
  void run(MpiLibrary& mpi);
  void check_version(MpiLibrary& mpi) const;
  void send_queued(MpiChannel& channel);
  void poll_and_pause(MpiChannel& channel);
  void watch_peers(MpiLibrary& mpi, MpiChannel& channel);
  void leave_job(MpiLibrary& mpi, MpiChannel& channel);
  /// Returns null if the session has closed. The caller must hold `sessions_mutex_`.
  Session* find_session(std::uint64_t number);
  void on_arrival(const Envelope& envelope, Message message);
  void report_loss(Node rank, const std::string& reason);
  void abort_job(MpiLibrary& mpi, const std::string& cause) const;

  const std::string version_;
  const unsigned timeout_;
  const Log log_;
  MpiPlace place_;
  std::vector<std::string> addresses_;

  std::mutex queue_mutex_;
  std::condition_variable has_work_;
  std::deque<std::pair<Envelope, Message>> queued_;
  bool has_started_ = false;
  /// How many results of `Transport::yield_cores` exist.
  int busy_devices_ = 0;
  std::atomic<bool> is_ending_ = false;

  /// It is held during each call of a receiver, so that none runs after its session has closed.
  std::recursive_mutex sessions_mutex_;
  AcceptSession accept_;
  std::map<std::uint64_t, Session> sessions_;
  std::set<std::uint64_t> closed_sessions_;
  std::uint64_t opened_sessions_ = 0;
  /// What each rank that is lost did.
  std::map<Node, std::string> lost_;

  Stopwatch since_message_;
  Stopwatch since_heartbeat_;
  /// For each rank that is watched, the intervals between heartbeats for which it has been silent.
  std::map<Node, int> silent_intervals_;
  bool has_interrupted_ = false;

  std::shared_future<void> ended_;
};

}  // namespace pinion::actors
