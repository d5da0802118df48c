#include "runner/clock_follower.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace pinion::runner {

ClockFollower::ClockFollower(const Simulation& simulation, const ClockDuties& duties,
                             Outputs& outputs, Replay& replay)
    : simulation_(simulation), duties_(duties), outputs_(outputs), replay_(replay) {
  load_forcings(true);
}

void ClockFollower::load_forcings(bool are_all_stale) {
  if (std::ranges::none_of(duties_.forcings, &Forcing::has_windows)) return;
  for (Forcing& forcing : duties_.forcings) {
    if (are_all_stale || has_left_window(forcing)) forcing.load(simulation_, pace_.time());
  }
  replay_.add_change(now_.step,
                     [simulation = &simulation_, forcings = duties_.forcings, time = pace_.time()] {
                       for (Forcing& forcing : forcings) forcing.load(*simulation, time);
                     });
}

bool ClockFollower::has_left_window(const Forcing& forcing) const {
  return duties_.clock.has_reached(pace_.time(), forcing.window_end());
}

void ClockFollower::start(Recorder& recorder) const {
  recorder.hold(outputs_.read_by_clock(simulation_, now_, [&](std::size_t output) {
    return outputs_.begins_at(output, now_.step);
  }));
}

double ClockFollower::target() const {
  double time = std::min(duties_.options.end_time.value_or(INFINITY),
                         outputs_.sampler().next_clock_time(pace_.time()));
  for (const Forcing& forcing : duties_.forcings)
    time = std::min({time, forcing.window_end(), forcing.end()});
  return time;
}

bool ClockFollower::guesses() const {
  // Beside the step of a larger model, a read of the clock costs little, and a snapshot much.
  constexpr std::int64_t max_snapshot_bytes = 256 << 20;
  return !duties_.clock.is_steady() && replay_.snapshot_bytes() <= max_snapshot_bytes &&
         replay_.start_time() <= now_.step && duties_.can_replay();
}

std::int64_t ClockFollower::max_steps() const {
  return duties_.is_interactive ? 1 : pace_.steps_towards(target(), guesses());
}

std::int64_t ClockFollower::finish_segment(Recorder& recorder, double seconds) {
  const Clock& clock = duties_.clock;
  const double before = pace_.time();
  const double wanted = target();
  io::Moment end = clock.read(simulation_);
  is_at_target_ = false;
  if (end.step == now_.step) return now_.step;
  if (!pace_.accept(end, wanted, seconds)) {
    recorder.cancel();
    replay_.go_to(simulation_, now_.step);
    load_forcings(true);
    recorder.restart(now_.step + 1);
    return now_.step;
  }
  now_ = std::move(end);
  warn_if_coarse();
  is_at_target_ = clock.has_reached(pace_.time(), wanted);
  if (std::ranges::any_of(duties_.forcings,
                          std::bind_front(&ClockFollower::has_left_window, this))) {
    // The samples of this step were computed from frames that end before it.
    recorder.cancel();
    load_forcings(false);
    recorder.restart(now_.step);
  }
  const Sampler& sampler = outputs_.sampler();
  recorder.hold(outputs_.read_by_clock(simulation_, now_, [&](std::size_t output) {
    return sampler.is_due_between(output, before, pace_.time());
  }));
  return now_.step;
}

void ClockFollower::warn_if_coarse() {
  const double step =
      (pace_.time() - Clock::time_of(start_)) / static_cast<double>(now_.step - start_.step);
  if (has_warned_ || !(step > 0 && duties_.clock.is_too_coarse(pace_.time(), step))) return;
  has_warned_ = true;
  duties_.log.warn("times may be off by some steps, since " +
                   duties_.clock.describe_coarseness(pace_.time()));
}

const Forcing* ClockFollower::ended_forcing() const {
  const auto found = std::ranges::find_if(duties_.forcings, [&](const Forcing& forcing) {
    return duties_.clock.has_reached(pace_.time(), forcing.end());
  });
  return found == duties_.forcings.end() ? nullptr : &*found;
}

std::optional<RunResult::End> ClockFollower::reason_to_end() const {
  const std::optional<double> end_time = duties_.options.end_time;
  if (end_time && duties_.clock.has_reached(pace_.time(), *end_time))
    return RunResult::End::end_time;
  return ended_forcing() != nullptr ? std::optional(RunResult::End::sensor_ended) : std::nullopt;
}

std::string ClockFollower::problem() const {
  const Forcing* forcing = ended_forcing();
  if (forcing == nullptr) return {};
  const RunOptions& options = duties_.options;
  if (forcing->is_broken()) return forcing->describe_end("ended");
  if (!options.steps && !options.end_time) return {};
  return fmt::format("{}, in step {}, and so before {}", forcing->describe_end("ended"), now_.step,
                     option_name(options, options.end_time ? "end_time" : "steps"));
}

}  // namespace pinion::runner
