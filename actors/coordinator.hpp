// What a supervisor decides, free of threads and of CAF: it turns requests into batches, and the
// results of batches into replies.
#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "actors/protocol.hpp"
#include "actors/request_check.hpp"
#include "actors/tuner.hpp"

namespace pinion::actors {

class Coordinator {
 public:
  explicit Coordinator(Compiled compiled);
  /// Fails whatever is still waiting.
  ~Coordinator();
  Coordinator(const Coordinator&) = delete;
  Coordinator& operator=(const Coordinator&) = delete;

  void handle(const Submission& submission);
  void handle(const StopOrder& order);
  void handle(const ReportOrder& order) const;
  void handle(BatchDone done);
  void handle(const Built& built);
  /// Fails every waiting request, and all later ones until a reset.
  void handle(const DeviceFailed& failure);

  /// The next message for the device, if it should get one now.
  std::optional<DeviceOrder> next_order();

  const Compiled& compiled() const { return compiled_; }

 private:
  struct Job {
    CheckedRequest request;
    std::thread::id caller;
    Respond respond;
    Reply reply{};
    bool has_begun = false;
  };

  /// A read in a batch, and the recording that it belongs to, if any.
  struct Fetch {
    ReadField read;
    std::optional<std::size_t> recording;
  };

  /// A batch that the device has not answered. One without a job is a rehearsal.
  struct Flight {
    std::shared_ptr<Job> job{};
    std::vector<Fetch> fetches{};
    std::int64_t steps = 0;
    std::int64_t end_time = 0;
    bool ends_job = false;
  };

  std::deque<std::shared_ptr<Job>>::iterator choose_job();
  Batch next_batch();
  void add_changes(Job& job, Batch& batch);
  void add_steps(Job& job, Batch& batch, Flight& flight);
  void add_read(const Fetch& fetch, Batch& batch, Flight& flight);
  void refresh_if_stale(Batch& batch);
  std::int64_t steps_for_a_batch() const;
  void deliver(Flight& flight, std::vector<Array> planes) const;

  bool should_tune() const;
  std::optional<DeviceOrder> next_tuning_order();
  void finish_tuning_if_done();

  const Compiled compiled_;
  const optimizer::KernelCircuit& circuit_;
  std::vector<PhaseId> advances_;
  std::deque<std::shared_ptr<Job>> waiting_;
  std::deque<Flight> flights_;
  /// The params once all accepted requests have run, and as far as batches have been sent.
  ParamValues accepted_params_;
  ParamValues sent_params_;
  std::int64_t sent_time_ = 0;
  /// Whether hoisted values are older than a set or write.
  bool is_stale_ = true;
  bool last_batch_jumped_ = false;
  std::optional<std::string> failure_;
  std::optional<double> seconds_per_step_;

  std::optional<Tuner> tuner_;
  std::optional<PhaseId> requested_trial_;
  bool trial_is_built_ = false;

  Report report_;
};

}  // namespace pinion::actors
