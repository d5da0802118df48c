#pragma once

#include "runner/checkpoint_writer.hpp"
#include "runner/clock_follower.hpp"
#include "runner/finite_check.hpp"

namespace pinion::runner {

/// What can end a run, apart from the end of a sensor.
struct StopConditions {
  std::optional<std::int64_t> steps;
  std::optional<Recording> until;
  /// Null if the run does not check for non-finite states.
  FiniteCheck* finite = nullptr;
  /// Null if the run does nothing by its clock.
  const ClockDuties* clock = nullptr;
  std::stop_token token;
};

using ProgressCallback = std::function<void(const Runner::Progress&)>;

/// Steps a simulation from its present time until a stop condition holds. It steps in segments,
/// each of which ends at the next time when a condition must be tested or a checkpoint written.
class RunLoop {
 public:
  /// `take_checkpoint` returns the present states as a checkpoint file has them.
  RunLoop(const Simulation& simulation, StopConditions stop, Outputs& outputs, Replay& replay,
          CheckpointWriter& checkpoints, std::function<Checkpoint()> take_checkpoint,
          ProgressCallback on_progress);

  /// Runs to the end, and starts a checkpoint of it unless a state is not finite. If it throws, the
  /// simulation is left stopped.
  RunResult run();

 private:
  RunResult run_segments();
  std::optional<RunResult::End> reason_to_end() const;
  bool is_checkpoint_due() const;
  bool is_finite_check_due() const;
  void check_clock();
  void save_checkpoint(bool has_finished);
  std::int64_t segment_end() const;
  void run_segment();
  void report_progress();

  const Simulation& simulation_;
  StopConditions stop_;
  Outputs& outputs_;
  Replay& replay_;
  CheckpointWriter& checkpoints_;
  std::function<Checkpoint()> take_checkpoint_;
  ProgressCallback on_progress_;

  const Status at_start_ = simulation_.status();
  const Stopwatch since_start_;
  Stopwatch since_progress_;
  std::int64_t time_ = at_start_.time;
  bool has_sensor_ended_ = false;
  /// It comes before the recorder, whose first samples need the frames of forcing data.
  std::optional<ClockFollower> clock_;
  Recorder recorder_;
};

}  // namespace pinion::runner
