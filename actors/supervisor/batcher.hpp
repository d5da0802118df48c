// Cuts jobs into batches. It tracks the time and the params as they will be once all batches so far
// have run.
#pragma once

#include <algorithm>
#include <set>

#include "actors/supervisor/phase_choice.hpp"
#include "actors/supervisor/ports.hpp"
#include "actors/supervisor/subscribers.hpp"

namespace pinion::actors {

class Batcher {
 public:
  Batcher(const Compiled& compiled, Ports& ports, Subscribers& subscribers);

  /// Returns whether any part of the job can be sent now. `is_idle` says that no earlier work is in
  /// progress.
  bool can_send(const Job& job, bool is_idle);
  /// Takes the next batch, which may be empty, out of `pending.job`, and fills in the rest of
  /// `pending`.
  RunBatch take_batch(PendingBatch& pending);

  /// Switches to another plan of the same circuit.
  void set_plan(const Compiled& compiled);
  /// Returns the first batch after a move, which initialises the new plan and writes the present
  /// params and the saved planes.
  Batch make_move_batch(const std::vector<WritePlane>& saved_planes);

  /// Sets the device's time for one step, which sizes later batches. The estimate falls by at most
  /// half, because when two batches are found finished at once, the second is timed as zero.
  void set_seconds_per_step(double seconds_per_step) {
    seconds_per_step_ = std::max(seconds_per_step, seconds_per_step_.value_or(0) / 2);
  }
  /// Makes later batches step with this trial.
  void use_trial(PhaseId best_trial) { phases_.use_trial(best_trial); }
  PhaseChoice::Pass usual_pass() const { return phases_.usual_pass(); }
  /// Sets the time back, after batches that will never run have been dropped.
  void rewind(std::int64_t time) { time_ = time; }

  std::int64_t time() const { return time_; }
  const ParamValues& params() const { return params_; }

 private:
  /// A batch that is being filled.
  struct BatchBuilder {
    PendingBatch& pending;
    CheckedRequest& request;
    std::vector<Sampler> samplers{};
    Batch batch{};
    std::int64_t launches = 0;
    std::int64_t samples = 0;
    std::size_t fetched_bytes = 0;
  };

  bool can_step(const CheckedRequest& request);
  void begin(BatchBuilder& builder);
  void build_steps(Batch& batch) const;
  void build_all(Batch& batch) const;
  bool add_part(BatchBuilder& builder) const;
  void finish_reset(BatchBuilder& builder);
  void add_steps(BatchBuilder& builder);
  void add_time_blocks(BatchBuilder& builder, std::int64_t max_steps);
  bool add_recorded_steps(BatchBuilder& builder, const optimizer::RecordingPhases& recording,
                          std::int64_t max_steps);
  bool add_step_with_reads(BatchBuilder& builder);
  std::int64_t add_phase(BatchBuilder& builder, PhaseId id, std::int64_t limit,
                         std::int64_t max_steps);
  std::int64_t steps_until_due(const BatchBuilder& builder,
                               const std::vector<Sampler>& samplers) const;
  void add_samples(BatchBuilder& builder, const std::vector<Sampler>& samplers);
  void add_read(BatchBuilder& builder, const Fetch& fetch);
  void refresh_if_stale(Batch& batch);
  void refresh_if_stale(Batch& batch, const optimizer::RecordingPhases& recording);
  std::int64_t steps_for_a_batch() const;

  const Plan* plan_;
  const optimizer::KernelCircuit* circuit_;
  Ports& ports_;
  Subscribers& subscribers_;
  PhaseChoice phases_;
  ParamValues params_;
  bool may_fall_back_;
  bool builds_all_;
  /// Whether the executor can take and make stored planes. If not, they pass through the host.
  bool stores_planes_ = false;
  double batch_seconds_ = batch_seconds;
  std::int64_t time_ = 0;
  /// Whether a set or a write has made the hoisted values out of date.
  bool is_stale_ = true;
  /// The recordings' refresh phases that have run since then.
  std::set<PhaseId> refreshed_;
  /// The registers that hoisted values are computed from.
  std::set<RegisterId> hoisted_from_;
  /// Whether the reductions that a step leaves for the next are those of the present states.
  bool is_primed_ = false;
  std::optional<double> seconds_per_step_;
};

}  // namespace pinion::actors
