// Cuts jobs into batches. It knows the circuit as it will be when all batches so far have run.
#pragma once

#include <algorithm>

#include "actors/supervisor/ports.hpp"
#include "actors/supervisor/subscribers.hpp"

namespace pinion::actors {

class Batcher {
 public:
  Batcher(const Compiled& compiled, Ports& ports, Subscribers& subscribers);

  /// Whether any of the job can be sent. `is_idle` says that no earlier work is under way.
  bool can_send(const Job& job, bool is_idle);
  /// Takes the next batch out of the flight's job, and completes the flight. It may be empty.
  RunBatch take_batch(PendingBatch& pending);

  /// Another plan of the same circuit.
  void set_plan(const Compiled& compiled);
  /// Starts that plan where the circuit is.
  Batch make_move_batch(const std::vector<WritePlane>& saved_planes);

  /// Sizes later batches by the device's seconds for a step. They at most double, because a batch
  /// seems to take no time if its end is noticed together with that of the one before.
  void set_seconds_per_step(double seconds_per_step) {
    seconds_per_step_ = std::max(seconds_per_step, seconds_per_step_.value_or(0) / 2);
  }
  /// Has a trial take over the stepping.
  void use_trial(PhaseId best_trial) { step_phases_ = circuit_->step_phases_with(best_trial); }
  const optimizer::Phase& main_phase() const { return circuit_->phases[step_phases_[0]]; }
  /// For batches that will never run.
  void rewind(std::int64_t time) { time_ = time; }

  std::int64_t time() const { return time_; }
  const ParamValues& params() const { return params_; }

 private:
  /// A batch, while it is filled.
  struct BatchBuilder {
    PendingBatch& pending;
    CheckedRequest& request;
    std::vector<Sampler> samplers{};
    Batch batch{};
    std::int64_t launches = 0;
    std::size_t fetched_bytes = 0;
  };

  bool can_step();
  void begin(BatchBuilder& builder);
  void build_steps(Batch& batch) const;
  bool add_band(BatchBuilder& builder) const;
  void finish_reset(BatchBuilder& builder);
  void add_steps(BatchBuilder& builder);
  void add_time_blocks(BatchBuilder& builder, std::int64_t max_steps);
  void add_samples(BatchBuilder& builder, const std::vector<Sampler>& samplers);
  void add_read(BatchBuilder& builder, const Fetch& fetch);
  void refresh_if_stale(Batch& batch);
  std::int64_t steps_for_a_batch() const;

  const Plan* plan_;
  const optimizer::KernelCircuit* circuit_;
  Ports& ports_;
  Subscribers& subscribers_;
  std::vector<PhaseId> step_phases_;
  ParamValues params_;
  bool may_fall_back_;
  std::int64_t time_ = 0;
  /// Whether hoisted values are older than a set or write.
  bool is_stale_ = true;
  std::optional<double> seconds_per_step_;
};

}  // namespace pinion::actors
