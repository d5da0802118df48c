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
  void handle(const StopOrder& order);
  void handle(const WaitOrder& order);
  void handle(const SubscribeOrder& order);
  void handle(const UnsubscribeOrder& order);
  void handle(const ReportOrder& order) const;
  void handle(MoveOrder order);

  void handle(BatchDone part);
  void handle(const Built& built);
  // A failure reaches every waiting request, and all later ones until a reset.
  void handle(const DeviceFailed& failure);
  void handle(const HostDone& done);

  /// The next message to send, if there is one. To be called until there is none, after each of the
  /// above.
  std::optional<Order> next_order();

  const Compiled& compiled() const { return compiled_; }

 private:
  const optimizer::KernelCircuit& circuit() const { return compiled_.plan->circuit; }
  void settle_in();

  void accept(const Respond& respond, const std::function<Job()>& make);
  JobPointer choose_job();
  JobPointer find_overtaking_read() const;
  bool send_batch();
  void launch(Flight flight, RunBatch order);
  void finish_sending(const JobPointer& job);
  void await_completion(const JobPointer& job);
  void end_run();

  void land(BatchDone done);
  void deliver(const Flight& flight, std::vector<Array> planes);
  bool is_finished(const Job& job) const;
  void answer_finished();
  void fail(const std::string& reason, const std::exception_ptr& failure, bool has_device);

  // These are in moving.cpp.
  Move* move_under_way() const;
  bool begin_move();
  void land_move(Move& move, std::vector<Array> planes);
  bool turn_back(const DeviceFailed& failure);
  void arrive(Move& move);
  void change_places(Move& move);

  bool waits_for_tuning();
  void finish_tuning_if_done();

  Compiled compiled_;
  std::shared_ptr<Profiler> profiler_;
  std::deque<Order> outbox_;
  Ports ports_{circuit()};
  Subscribers subscribers_;
  Batcher batcher_{compiled_, ports_, subscribers_};
  std::optional<Dispatcher> dispatcher_{std::in_place, *compiled_.plan, outbox_};
  std::optional<Tuner> tuner_;

  // A job waits until all of it is sent, and then finishes when its flights and calls have.
  std::deque<JobPointer> waiting_;
  std::size_t waiting_reads_ = 0;
  std::vector<JobPointer> finishing_;
  std::deque<Flight> flights_;
  std::uint64_t flights_sent_ = 0;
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
  Report report_;
};

}  // namespace pinion::actors
