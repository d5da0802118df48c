// Makes a supervisor's decisions: whose work goes next, and when each caller is answered. It uses
// neither threads nor CAF.
#pragma once

#include <deque>

#include "actors/compile/tuner.hpp"
#include "actors/supervisor/batcher.hpp"
#include "actors/supervisor/dispatcher.hpp"
#include "actors/supervisor/profiler.hpp"
#include "core/support/stopwatch.hpp"

namespace pinion::actors {

class Coordinator {
 public:
  Coordinator(Compiled compiled, std::shared_ptr<Profiler> profiler);
  /// Fails all requests that have not been answered.
  ~Coordinator();
  Coordinator(const Coordinator&) = delete;
  Coordinator& operator=(const Coordinator&) = delete;

  void handle(const Submission& submission);
  void handle(const RunForMessage& message);
  void handle(const StopMessage& message);
  void handle(const WaitMessage& message);
  void handle(const CancelMessage& message);
  void handle(const HoldMessage& message);
  void handle(const SubscribeMessage& message);
  void handle(const UnsubscribeMessage& message);
  void handle(const ReportMessage& message) const;
  void handle(MoveMessage message);

  void handle(BatchDone part);
  void handle(const PhaseBuilt& built);
  // A failure reaches the subscribers, every waiting request, and all later ones until a reset.
  void handle(const DeviceFailed& failure);
  void handle(const CallbackDone& done);

  /// Returns the next message to send, if there is one. After each call of `handle`, call this
  /// until it returns nothing.
  std::optional<OutgoingMessage> next_message();

  const Compiled& compiled() const { return compiled_; }
  StatusReport report() const;
  /// Returns the failure that has been announced, until a reset is accepted.
  std::optional<SimulationFailure> announced_failure() const;

 private:
  const optimizer::KernelCircuit& circuit() const { return compiled_.plan->circuit; }
  void init_for_plan();

  void accept(const Respond& respond, const std::function<Job()>& make);
  std::deque<JobPointer>::iterator find_hold(const RequestKey& key);
  bool begin_hold();
  JobPointer choose_job();
  JobPointer find_overtaking_read() const;
  bool send_batch();
  void submit_batch(PendingBatch pending, RunBatch message);
  void finish_sending(const JobPointer& job);
  void await_completion(const JobPointer& job);
  void end_run();

  void complete_batch(BatchDone done);
  bool is_finished(const Job& job) const;
  void answer_finished();
  void fail(const std::string& reason, const std::exception_ptr& failure, bool has_device);
  void announce_failure();

  // These methods are defined in cancelling.cpp.
  void cancel_waiting(const std::vector<JobPointer>& jobs);
  void cancel_joined(const JobPointer& job);
  bool withdraw(Job& job);
  void recheck_sets();

  // These methods are defined in moving.cpp.
  Move* active_move() const;
  bool begin_move();
  void continue_move(Move& move, std::vector<Array> planes);
  bool roll_back_move(const DeviceFailed& failure);
  void restore_on_other_plan(Move& move);
  void swap_plans(Move& move);

  bool waits_for_tuning();
  void finish_tuning_if_done();

  Compiled compiled_;
  std::shared_ptr<Profiler> profiler_;
  std::deque<OutgoingMessage> outbox_;
  Ports ports_{circuit()};
  Subscribers subscribers_;
  Batcher batcher_{compiled_, ports_, subscribers_};
  std::optional<Dispatcher> dispatcher_{std::in_place, *compiled_.plan, outbox_};
  std::optional<Tuner> tuner_;

  // A job is in `waiting_` until all of it has been sent, and then in `finishing_` until its
  // batches and callbacks have ended.
  std::deque<JobPointer> waiting_;
  std::size_t waiting_reads_ = 0;
  std::vector<JobPointer> finishing_;
  std::deque<PendingBatch> pending_batches_;
  std::uint64_t batches_sent_ = 0;
  std::set<PhaseId> phases_sent_;
  /// The background run, and the jobs that wait for it to end.
  JobPointer run_;
  std::vector<JobPointer> joined_;
  bool last_was_read_ = false;
  bool last_was_run_ = false;

  /// The params as they will be once all accepted requests have run.
  ParamValues accepted_params_ = compiled_.params;
  /// True from a failure until a reset begins. New requests are accepted earlier, as soon as that
  /// reset has been accepted.
  bool is_halted_ = false;
  /// The latest failure, which is announced once no more samples can come before it.
  SimulationFailure failure_;
  bool is_failure_announced_ = true;
  /// Measures the wall time of the steps in progress.
  Stopwatch stepping_;
  StatusReport report_;
};

}  // namespace pinion::actors
