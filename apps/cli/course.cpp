#include "apps/cli/course.hpp"

#include "core/support/arithmetic.hpp"

namespace pinion::cli {

Course::Course(const Simulation& simulation, Goals goals, Outputs& outputs,
               CheckpointWriter& checkpoints, const Interruption& interruption)
    : simulation_(simulation),
      goals_(std::move(goals)),
      outputs_(outputs),
      checkpoints_(checkpoints),
      interruption_(interruption),
      recorder_(simulation, outputs, bar_,
                goals_.finite != nullptr ? std::optional(goals_.finite->guard()) : std::nullopt) {}

std::optional<BlowUp> Course::run() {
  try {
    return take_legs();
  } catch (const Error&) {
    simulation_.stop();
    recorder_.throw_any_failure();
    throw;
  }
}

std::optional<BlowUp> Course::take_legs() {
  FiniteCheck* const finite = goals_.finite;
  while (true) {
    const bool is_last = is_over();
    const bool saves = checkpoints_.is_wanted() && (is_last || is_checkpoint_due());
    if (finite != nullptr && (is_last || saves || time_ >= finite->due()) &&
        !finite->passes(simulation_, recorder_.max_steps_held())) {
      recorder_.cancel();
      const BlowUp blow_up = finite->locate(simulation_);
      recorder_.release(time_ = blow_up.time);
      return blow_up;
    }
    if (is_last || saves) recorder_.release(time_);
    if (saves) save_checkpoint();
    if (is_last) return std::nullopt;
    take_leg();
  }
}

bool Course::is_over() const {
  if (has_ended_ || time_ == goals_.steps || interruption_.has_happened()) return true;
  const std::optional<Sampled>& until = goals_.until;
  return until && time_ % *until->every == 0 && simulation_.read(until->field).complex_at(0) != 0.0;
}

bool Course::is_checkpoint_due() const {
  return checkpoints_.interval() && time_ > at_start_.time && time_ % *checkpoints_.interval() == 0;
}

void Course::save_checkpoint() {
  // With the last one written, only one is ever in memory.
  checkpoints_.wait();
  Checkpoint checkpoint = simulation_.checkpoint_in_place();
  FiniteCheck::clean(checkpoint);
  checkpoint.notes = outputs_.notes();
  checkpoints_.start(std::move(checkpoint), [&outputs = outputs_] { outputs.sync(); });
}

void Course::take_leg() {
  std::int64_t end = goals_.steps.value_or(std::int64_t{1} << 62);
  for (const std::optional<std::int64_t> every :
       {checkpoints_.interval(), goals_.until ? goals_.until->every : std::nullopt}) {
    if (every) end = std::min(end, round_up(time_ + 1, *every));
  }
  if (goals_.finite != nullptr) end = std::min(end, goals_.finite->due());

  const bool are_held_good = goals_.finite != nullptr && goals_.finite->good_until() == time_;
  const Recorder::Held good = are_held_good ? recorder_.take_held() : Recorder::Held{};
  Future<Reply> leg = simulation_.submit({.steps = end - time_});
  recorder_.write(good, time_);
  for (bool is_ready = false; !is_ready;) {
    is_ready = leg.wait_for(ProgressBar::interval / 4) == std::future_status::ready;
    if (interruption_.has_happened()) simulation_.stop();
    checkpoints_.poll();
    if (!bar_.is_due()) continue;
    const Status status = simulation_.status();
    bar_.draw(status.time, status.build_seconds - at_start_.build_seconds);
  }
  const Reply reply = leg.get();
  time_ = reply.time;
  has_ended_ = reply.has_ended;
}

}  // namespace pinion::cli
