// Finds the fastest of a plan's trials, by timing rehearsals that leave the state as it is.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "allocation/executor.hpp"
#include "opencl/device/cache.hpp"
#include "opencl/device/device.hpp"

namespace pinion::actors {

constexpr std::size_t trial_count = 16;

/// The winners on disk, by kernels, device and driver.
class TuningCache {
 public:
  TuningCache(const Plan& plan, const opencl::Device& device, const Config& config);

  std::optional<PhaseId> load() const;
  void store(PhaseId best_trial) const;

 private:
  std::vector<PhaseId> trials_;
  std::string key_;
  opencl::Cache cache_;
};

/// Decides what to rehearse. Each trial is built, and then timed a few times.
class Tuner {
 public:
  Tuner(const Plan& plan, Log log) : circuit_(plan.circuit), log_(std::move(log)) {}

  bool is_done() const { return trial_ == circuit_.trials.size(); }
  /// The trial that is to be timed next, unless it has been given out before.
  std::optional<PhaseId> trial_to_build();
  /// A failure, which is otherwise empty, has the trial skipped.
  void on_built(const std::string& failure);
  bool is_built() const { return is_built_; }
  RunPhase timing_run(std::int64_t time) const { return {current(), time, count_, true}; }
  /// Takes the time of the latest rehearsal.
  void record(double seconds);

  std::optional<PhaseId> best_trial() const { return best_trial_; }

 private:
  PhaseId current() const { return circuit_.trials[trial_]; }
  void next_trial();

  const optimizer::KernelCircuit& circuit_;
  Log log_;
  std::size_t trial_ = 0;
  bool is_build_requested_ = false;
  bool is_built_ = false;
  std::int64_t count_ = 1;
  /// Seconds for one step, in each rehearsal of the current trial.
  std::vector<double> timings_;
  std::optional<PhaseId> best_trial_;
  double best_seconds_ = 0;
};

}  // namespace pinion::actors
