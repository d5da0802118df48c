// What a supervisor decides, free of threads and of CAF: whose work goes next, and when each caller
// is answered.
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
  /// Fails whatever is still waiting.
  ~Coordinator();
  Coordinator(const Coordinator&) = delete;
  Coordinator& operator=(const Coordinator&) = delete;

  void handle(const Submission& submission);
  void handle(const StopMessage& message);
  void handle(const WaitMessage& message);
  void handle(const SubscribeMessage& message);
  void handle(const UnsubscribeMessage& message);
  void handle(const ReportMessage& message) const;
  void handle(MoveMessage message);

  void handle(BatchDone part);
  void handle(const PhaseBuilt& built);
  // A failure reaches every waiting request, and all later ones until a reset.
  void handle(const DeviceFailed& failure);
  void handle(const CallbackDone& done);

  /// The next message to send, if there is one. To be called until there is none, after each of the
  /// above.
  std::optional<OutgoingMessage> next_message();

  const Compiled& compiled() const { return compiled_; }

 private:
  const optimizer::KernelCircuit& circuit() const { return compiled_.plan->circuit; }
  void init_for_plan();

  void accept(const Respond& respond, const std::function<Job()>& make);
  JobPointer choose_job();
  JobPointer find_overtaking_read() const;
  bool send_batch();
  void submit_batch(PendingBatch pending, RunBatch message);
  void finish_sending(const JobPointer& job);
  void await_completion(const JobPointer& job);
  void end_run();

  void complete_batch(BatchDone done);
  void deliver(const PendingBatch& pending, std::vector<Array> planes);
  bool is_finished(const Job& job) const;
  void answer_finished();
  void fail(const std::string& reason, const std::exception_ptr& failure, bool has_device);

  // These are in moving.cpp.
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

  // A job waits until all of it is sent, and then finishes when its flights and calls have.
  std::deque<JobPointer> waiting_;
  std::size_t waiting_reads_ = 0;
  std::vector<JobPointer> finishing_;
  std::deque<PendingBatch> pending_batches_;
  std::uint64_t batches_sent_ = 0;
  /// The background run, and the jobs that last as long.
  JobPointer run_;
  std::vector<JobPointer> joined_;
  bool last_was_read_ = false;
  bool last_was_run_ = false;

  /// The params once all accepted requests have run.
  ParamValues accepted_params_ = compiled_.params;
  /// From a failure until a reset begins. Requests are accepted again once that reset is.
  bool is_halted_ = false;
  /// Runs while steps are under way.
  Stopwatch stepping_;
  StatusReport report_;
};

}  // namespace pinion::actors
