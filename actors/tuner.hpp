// Finds the fastest of a plan's trials, by timing rehearsals that leave the state as it is.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "opencl/cache.hpp"
#include "opencl/executor.hpp"

namespace pinion::actors {

constexpr std::size_t trial_count = 16;

/// The winners on disk, by kernels, device and driver.
class Winners {
 public:
  Winners(const Plan& plan, const opencl::Device& device, const Config& config);

  std::optional<PhaseId> recall() const;
  void remember(PhaseId winner) const;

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
  /// The trial to build and time next.
  PhaseId current() const { return circuit_.trials[trial_]; }
  RunPhase rehearsal(std::int64_t time) const { return {current(), time, count_, true}; }
  /// Takes the time of the latest rehearsal.
  void record(double seconds);
  /// Gives up on the current trial.
  void skip();

  std::optional<PhaseId> winner() const { return winner_; }

 private:
  const optimizer::KernelCircuit& circuit_;
  Log log_;
  std::size_t trial_ = 0;
  std::int64_t count_ = 1;
  /// Seconds for one step, in each rehearsal of the current trial.
  std::vector<double> timings_;
  std::optional<PhaseId> winner_;
  double best_ = 0;
};

}  // namespace pinion::actors
