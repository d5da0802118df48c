#include "runner/run_loop.hpp"

#include <utility>

#include "core/support/arithmetic.hpp"

namespace pinion::runner {

namespace {

/// Whether a stop condition holds for every member of an ensemble, or for the one run.
bool has_no_zero(const Array& values) {
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (values.complex_at(k) == 0.0) return false;
  }
  return true;
}

}  // namespace

RunLoop::RunLoop(const Simulation& simulation, StopConditions stop, Outputs& outputs,
                 Replay& replay, CheckpointWriter& checkpoints,
                 std::function<Checkpoint()> take_checkpoint, ProgressCallback on_progress)
    : simulation_(simulation),
      stop_(std::move(stop)),
      outputs_(outputs),
      replay_(replay),
      checkpoints_(checkpoints),
      take_checkpoint_(std::move(take_checkpoint)),
      on_progress_(std::move(on_progress)),
      clock_(stop_.clock != nullptr
                 ? std::make_optional<ClockFollower>(simulation, *stop_.clock, outputs, replay)
                 : std::nullopt),
      recorder_(simulation, outputs,
                stop_.finite != nullptr ? std::optional(stop_.finite->guard()) : std::nullopt,
                clock_.has_value()) {}

RunResult RunLoop::run() {
  try {
    return run_segments();
  } catch (...) {
    simulation_.stop();
    recorder_.throw_any_failure();
    throw;
  }
}

RunResult RunLoop::run_segments() {
  FiniteCheck* const finite = stop_.finite;
  if (clock_) clock_->start(recorder_);
  while (true) {
    const std::optional<RunResult::End> end = reason_to_end();
    const bool saves =
        checkpoints_.is_enabled() && (checkpoints_.take_request() || end || is_checkpoint_due());
    const bool has_large = outputs_.has_large_samples(time_);
    if (finite != nullptr && (end || saves || has_large || is_finite_check_due()) &&
        !finite->passes(simulation_, recorder_.max_steps_held())) {
      recorder_.cancel();
      RunResult result = finite->locate(simulation_);
      recorder_.write_held(result.time);
      if (result.time == time_) outputs_.write_large_samples(simulation_, time_);
      return result;
    }
    if (clock_ && !end) check_clock();
    if (end || saves || has_large) recorder_.write_held(time_);
    if (has_large) outputs_.write_large_samples(simulation_, time_);
    if (saves && !end) outputs_.commit_shared_files();
    if (saves) save_checkpoint(end && end != RunResult::End::stopped);
    if (end == RunResult::End::sensor_ended && clock_) return {time_, *end, {}, clock_->problem()};
    if (end) return {time_, *end};
    run_segment();
  }
}

std::optional<RunResult::End> RunLoop::reason_to_end() const {
  if (time_ == stop_.steps) return RunResult::End::steps;
  if (const auto end = clock_ ? clock_->reason_to_end() : std::nullopt) return end;
  if (has_sensor_ended_) return RunResult::End::sensor_ended;
  if (stop_.token.stop_requested()) return RunResult::End::stopped;
  const std::optional<Recording>& until = stop_.until;
  if (until && time_ % until->every == 0 && has_no_zero(simulation_.read(until->field)))
    return RunResult::End::until;
  return std::nullopt;
}

bool RunLoop::is_checkpoint_due() const {
  return checkpoints_.interval() && time_ > at_start_.time && time_ % *checkpoints_.interval() == 0;
}

bool RunLoop::is_finite_check_due() const {
  // Held samples wait for the check. And a clock may be the first value that is not finite.
  return time_ >= stop_.finite->next_check() ||
         (clock_ && (clock_->is_at_target_or_nan() || stop_.finite->guard() == Guard::freeze));
}

void RunLoop::check_clock() {
  try {
    clock_->check();
  } catch (const Error&) {
    recorder_.write_held(time_);
    throw;
  }
}

void RunLoop::save_checkpoint(bool has_finished) {
  // The previous checkpoint is written first, so that only one is ever in memory.
  checkpoints_.wait();
  Checkpoint checkpoint = take_checkpoint_();
  checkpoint.notes = outputs_.notes(checkpoint.time);
  if (!has_finished) checkpoint.notes[unfinished_note_key] = "true";
  checkpoints_.start(std::move(checkpoint), [&outputs = outputs_] { outputs.sync(); });
}

std::int64_t RunLoop::segment_end() const {
  std::int64_t end = stop_.steps.value_or(std::int64_t{1} << 62);
  if (const auto every = checkpoints_.interval()) end = std::min(end, round_up(time_ + 1, *every));
  if (stop_.until) end = std::min(end, round_up(time_ + 1, stop_.until->every));
  end = std::min(end, outputs_.next_large_time(time_));
  if (stop_.finite != nullptr) end = std::min(end, stop_.finite->next_check());
  if (clock_)
    end = std::min(end, time_ + std::min(clock_->max_steps(), recorder_.max_steps_held()));
  return end;
}

void RunLoop::run_segment() {
  constexpr std::chrono::milliseconds poll_interval{25};
  // Held samples that have passed the check are written while the device takes the next steps.
  const bool are_held_finite = stop_.finite == nullptr || stop_.finite->finite_until() == time_;
  const Recorder::HeldSamples checked =
      are_held_finite ? recorder_.take_held() : Recorder::HeldSamples{};
  if (clock_ && stop_.finite == nullptr && clock_->guesses()) replay_.refresh(simulation_);
  const Stopwatch stepping;
  // The steps are a background run, so that the caller's sets and writes need not wait for them.
  const std::int64_t end = segment_end();
  Future<std::int64_t> segment = simulation_.run_for_async(end - time_);
  recorder_.write(checked, time_);
  for (bool is_ready = false; !is_ready;) {
    is_ready = segment.wait_for(poll_interval) == std::future_status::ready;
    if (stop_.token.stop_requested() || checkpoints_.is_requested()) simulation_.stop();
    checkpoints_.poll();
    report_progress();
  }
  time_ = segment.get();
  has_sensor_ended_ = time_ < end && simulation_.status().has_ended;
  if (!clock_) return;
  const std::int64_t reached =
      std::exchange(time_, clock_->finish_segment(recorder_, stepping.seconds()));
  if (time_ < reached) has_sensor_ended_ = false;
}

void RunLoop::report_progress() {
  constexpr double seconds_between = 0.1;
  if (!on_progress_ || since_progress_.seconds() < seconds_between) return;
  const Status status = simulation_.status();
  const double seconds = since_start_.seconds() - (status.build_seconds - at_start_.build_seconds);
  on_progress_(
      {status.time, static_cast<double>(status.time - at_start_.time) / std::max(seconds, 1e-3)});
  since_progress_ = {};
}

}  // namespace pinion::runner
