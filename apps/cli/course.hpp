#pragma once

#include "apps/cli/checkpoints.hpp"
#include "apps/cli/finite_check.hpp"
#include "apps/cli/interruption.hpp"
#include "apps/cli/recorder.hpp"

namespace pinion::cli {

/// What can end a run, beside its sensors and a signal.
struct Goals {
  std::optional<std::int64_t> steps;
  std::optional<Sampled> until;
  /// Null without `--check-finite`.
  FiniteCheck* finite = nullptr;
};

/// Steps a simulation in legs, between the times at which something must be looked at or saved.
class Course {
 public:
  Course(const Simulation& simulation, Goals goals, Outputs& outputs, CheckpointWriter& checkpoints,
         const Interruption& interruption);

  /// Returns what ended the run, if that was a blow-up. No checkpoint is written of that.
  std::optional<BlowUp> run();

  std::int64_t time() const { return time_; }

 private:
  std::optional<BlowUp> take_legs();
  bool is_over() const;
  bool is_checkpoint_due() const;
  void save_checkpoint();
  void take_leg();

  const Simulation& simulation_;
  Goals goals_;
  Outputs& outputs_;
  CheckpointWriter& checkpoints_;
  const Interruption& interruption_;

  const Status at_start_ = simulation_.status();
  std::int64_t time_ = at_start_.time;
  bool has_ended_ = false;
  ProgressBar bar_{at_start_.time, goals_.steps};
  Recorder recorder_;
};

}  // namespace pinion::cli
