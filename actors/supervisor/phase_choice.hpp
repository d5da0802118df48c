// Chooses the phases with which a simulation steps, and keeps count of those that it has used.
#pragma once

#include <limits>
#include <map>

#include "actors/supervisor/job.hpp"

namespace pinion::actors {

class PhaseChoice {
 public:
  /// What each launch of a pass through the feedback loop computes.
  struct Pass {
    std::int64_t kernels = 0;
    std::int64_t steps = 1;

    auto operator<=>(const Pass&) const = default;
  };

  explicit PhaseChoice(const optimizer::KernelCircuit& circuit)
      : circuit_(&circuit), step_phases_(circuit.step_phases) {}

  /// Keeps to single steps until `expect` has announced enough steps to repay building more phases.
  void start_plainly() { foreseen_ = 0; }
  /// Announces that this many more steps are wanted.
  void expect(std::int64_t steps);
  void use_trial(PhaseId trial);
  const optimizer::Phase& main_phase() const { return circuit_->phases[step_phases_[0]]; }
  /// Returns the longest phase that takes at most `steps` steps and records nothing.
  PhaseId longest_within(std::int64_t steps) const;
  /// Returns the longest of some phases, which are ordered from the longest, that takes at most
  /// `steps`.
  std::optional<PhaseId> longest_within(const std::vector<PhaseId>& ids, std::int64_t steps) const;
  /// Returns the phases that take these samples most cheaply, or null if it is best to end a launch
  /// at each sample.
  const optimizer::RecordingPhases* recording_for(const std::vector<Sampler>& samplers) const;
  /// Returns the phases that take single steps and give these fields, or null if a plain step
  /// and a read of each is no slower.
  const optimizer::RecordingPhases* step_with_reads(const std::vector<std::uint32_t>& fields) const;

  /// Returns the steps of the usual launch in a long run with these samplers, whose requests each
  /// take `request_steps`.
  std::int64_t steps_per_launch_with(const std::vector<Sampler>& samplers,
                                     std::optional<std::int64_t> request_steps) const;

  void count(const RunPhase& run);
  /// Returns the kind of pass that has taken most of the steps, or the planned one before any.
  Pass usual_pass() const;

 private:
  /// Estimates the time of some steps, in launches that take no samples.
  double seconds_to_step(std::int64_t steps) const;

  /// Returns whether the run is long enough for a phase to be built. `is_longest` says that no
  /// phase of its kind takes more steps.
  bool repays(PhaseId id, bool is_longest) const;

  const optimizer::KernelCircuit* circuit_;
  std::vector<PhaseId> step_phases_;
  std::map<Pass, std::int64_t> steps_taken_;
  /// The steps that have been taken or are wanted.
  std::int64_t foreseen_ = std::numeric_limits<std::int64_t>::max();
};

}  // namespace pinion::actors
