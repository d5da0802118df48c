#include "actors/supervisor/phase_choice.hpp"

#include <algorithm>
#include <limits>

namespace pinion::actors {

using optimizer::Phase;
using optimizer::RecordingPhases;

void PhaseChoice::use_trial(PhaseId trial) {
  step_phases_ = circuit_->step_phases_with(trial);
  steps_taken_.clear();
}

PhaseId PhaseChoice::longest_within(std::int64_t steps) const {
  return longest_within(step_phases_, steps).value_or(step_phases_.back());
}

std::optional<PhaseId> PhaseChoice::longest_within(const std::vector<PhaseId>& ids,
                                                   std::int64_t steps) const {
  const auto found =
      std::ranges::find_if(ids, [&](PhaseId id) { return circuit_->phases[id].steps <= steps; });
  return found != ids.end() && repays(*found, found == ids.begin()) ? std::optional(*found)
                                                                    : std::nullopt;
}

void PhaseChoice::expect(std::int64_t steps) {
  for (const auto& [pass, taken] : steps_taken_) steps += taken;
  foreseen_ = std::max(foreseen_, steps);
}

bool PhaseChoice::repays(PhaseId id, bool is_longest) const {
  // A phase takes about a second to build. A run that is more than a trial of a few steps is likely
  // to go on, or to be repeated with the phase in the cache.
  constexpr double build_seconds = 1;
  const double gain = circuit_->phases[step_phases_.back()].expected_seconds -
                      circuit_->phases[id].expected_seconds_per_step();
  return foreseen_ >= (is_longest ? 24 : 48) ||
         static_cast<double>(foreseen_) * gain > build_seconds;
}

double PhaseChoice::seconds_to_step(std::int64_t steps) const {
  const double launch = circuit_->target.launch_seconds;
  double seconds = 0;
  while (steps > 0) {
    const Phase& phase = circuit_->phases[longest_within(steps)];
    const std::int64_t count = steps / phase.steps;
    seconds +=
        static_cast<double>(count) * phase.expected_seconds + (phase.repeats > 1 ? launch : 0);
    steps -= count * phase.steps;
  }
  return seconds;
}

const RecordingPhases* PhaseChoice::recording_for(const std::vector<Sampler>& samplers) const {
  const RecordingPhases* best = nullptr;
  double best_gain = 0;
  for (const RecordingPhases& phases : circuit_->recordings) {
    double stepping = 0;
    double reading = 0;
    for (const Sampler& sampler : samplers) {
      const auto& [field, every] = sampler.recording;
      if (!phases.has(field)) continue;
      stepping = std::max(stepping, seconds_to_step(every) / static_cast<double>(every));
      reading += circuit_->seconds_to_read(field) / static_cast<double>(every);
    }
    const double gain =
        stepping + reading - circuit_->phases[phases.step_phases[0]].expected_seconds_per_step();
    if (gain <= best_gain) continue;
    best = &phases;
    best_gain = gain;
  }
  return best;
}

const RecordingPhases* PhaseChoice::step_with_reads(
    const std::vector<std::uint32_t>& fields) const {
  if (fields.empty()) return nullptr;
  double separately = circuit_->phases[step_phases_.back()].expected_seconds;
  for (const std::uint32_t field : fields) separately += circuit_->seconds_to_read(field);
  for (const RecordingPhases& phases : circuit_->recordings) {
    const Phase& phase = circuit_->phases[phases.step_phases[0]];
    if (phase.steps == 1 && phase.expected_seconds < separately &&
        std::ranges::all_of(fields, [&](std::uint32_t field) { return phases.has(field); }))
      return &phases;
  }
  return nullptr;
}

std::int64_t PhaseChoice::steps_per_launch_with(const std::vector<Sampler>& samplers,
                                                std::optional<std::int64_t> request_steps) const {
  const RecordingPhases* const recording = recording_for(samplers);
  const auto steps_between = [&](const RecordingPhases* inside) {
    std::int64_t steps = request_steps.value_or(std::numeric_limits<std::int64_t>::max());
    for (const optimizer::Port& port : circuit_->sensors)
      steps = std::min(steps, std::max<std::int64_t>(port.ring_rows, 1));
    for (const Sampler& sampler : samplers) {
      if (inside == nullptr || !inside->has(sampler.recording.field))
        steps = std::min(steps, sampler.recording.every);
    }
    return steps;
  };
  const std::optional<PhaseId> id =
      recording != nullptr ? longest_within(recording->step_phases, steps_between(recording))
                           : std::nullopt;
  const std::int64_t steps = steps_between(id ? recording : nullptr);
  const Phase& phase = circuit_->phases[id ? *id : longest_within(steps)];
  return phase.steps * std::min(steps / phase.steps, phase.repeats);
}

void PhaseChoice::count(const RunPhase& run) {
  const Phase& phase = circuit_->phases[run.phase];
  steps_taken_[{phase.launches(), phase.steps * std::min(run.count, phase.repeats)}] +=
      run.count * phase.steps;
}

PhaseChoice::Pass PhaseChoice::usual_pass() const {
  if (steps_taken_.empty()) return {main_phase().launches(), main_phase().steps_per_launch()};
  return std::ranges::max_element(steps_taken_, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

}  // namespace pinion::actors
