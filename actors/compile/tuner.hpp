// Finds the fastest of a plan's trials, through timing runs that leave the state unchanged.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "allocation/executor.hpp"
#include "opencl/device/cache.hpp"
#include "opencl/device/device.hpp"

namespace pinion::actors {

constexpr std::size_t trial_count = 16;

/// Stores a plan's best trial on disk, under a key made from the kernels, the device and the
/// driver.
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

/// Decides which timing run comes next. Each trial is built, and then timed several times.
class Tuner {
 public:
  Tuner(const Plan& plan, Log log) : circuit_(plan.circuit), log_(std::move(log)) {}

  bool is_done() const { return trial_ == circuit_.trials.size(); }
  /// Returns the trial that is to be timed next, or nothing if its build was already requested.
  std::optional<PhaseId> trial_to_build();
  /// Records the outcome of that build. If `failure` is not empty, the trial is skipped.
  void on_built(const std::string& failure);
  bool is_built() const { return is_built_; }
  RunPhase timing_run(std::int64_t time) const { return {current(), time, count_, true}; }
  /// Records the duration of the latest timing run.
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
  /// The seconds per step in each timing run of the current trial.
  std::vector<double> timings_;
  std::optional<PhaseId> best_trial_;
  double best_seconds_ = 0;
};

}  // namespace pinion::actors
