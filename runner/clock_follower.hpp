#pragma once

#include <cmath>
#include <span>

#include "runner/clock_pace.hpp"
#include "runner/forcing.hpp"
#include "runner/recorder.hpp"
#include "runner/replay.hpp"

namespace pinion::runner {

/// What a run does by its clock, apart from the outputs.
struct ClockDuties {
  const Clock& clock;
  const RunOptions& options;
  const Log& log;
  std::span<Forcing> forcings;
  /// Whether steps can be repeated now, with the same results and no effect outside the run.
  std::function<bool()> can_replay;
  /// Whether a sensor's next frame may wait for the outputs of this time, as behind a pipe.
  bool is_interactive = false;
};

/// Follows a run's clock from segment to segment. At the first step that reaches a **target** it
/// takes the samples that are due, loads the next frames of forcing data, or ends the run.
class ClockFollower {
 public:
  /// Gives the sensors their frames for the simulation's present time.
  ClockFollower(const Simulation& simulation, const ClockDuties& duties, Outputs& outputs,
                Replay& replay);

  /// Takes the samples with which the outputs by the clock begin.
  void start(Recorder& recorder) const;
  /// Returns the most steps that the next segment may have.
  std::int64_t max_steps() const;
  /// Whether the next segment may have to be taken back, and so needs a snapshot.
  bool guesses() const;
  /// Acts on the end of a segment, and returns the step at which the simulation then is. That is
  /// the segment's start if the segment had to be taken back.
  std::int64_t finish_segment(Recorder& recorder, double seconds);

  /// Whether the last segment has reached a target, or has left the clock not finite.
  bool is_at_target_or_nan() const { return is_at_target_ || std::isnan(pace_.time()); }
  std::optional<RunResult::End> reason_to_end() const;
  /// Returns a message if forcing data has broken off, or has ended before the run should.
  std::string problem() const;
  /// Throws if the clock does not rise, as `ClockPace::check` does.
  void check() const { pace_.check(duties_.options.steps.has_value()); }

 private:
  double target() const;
  const Forcing* ended_forcing() const;
  /// Loads the windows that the clock has left, or all after the simulation has been restored.
  void load_forcings(bool are_all_stale);
  bool has_left_window(const Forcing& forcing) const;
  void warn_if_coarse();

  const Simulation& simulation_;
  const ClockDuties& duties_;
  Outputs& outputs_;
  Replay& replay_;
  io::Moment now_ = duties_.clock.read(simulation_);
  const io::Moment start_ = now_;
  ClockPace pace_{duties_.clock, now_};
  bool is_at_target_ = false;
  bool has_warned_ = false;
};

}  // namespace pinion::runner
