#include "runner/recorder.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace pinion::runner {

Recorder::Recorder(const Simulation& simulation, Outputs& outputs, std::optional<Guard> guard,
                   bool follows_clock)
    : simulation_(simulation),
      outputs_(outputs),
      holds_(follows_clock || guard == Guard::persist),
      has_frozen_states_(!holds_ && guard == Guard::freeze) {
  constexpr double max_bytes = 128 << 20;
  const double steps =
      holds_ ? max_bytes / outputs.sampler().bytes_per_step(simulation.fields()) : INFINITY;
  // The upper limit bounds the memory of a replay, which records the guard at each step.
  max_steps_held_ = static_cast<std::int64_t>(std::clamp(steps, 1.0, 0x1p20));
  subscribe();
}

void Recorder::subscribe() {
  std::vector<Recording> recordings = outputs_.sampler().recordings();
  if (recordings.empty()) return;
  if (has_frozen_states_) {
    std::int64_t common = 0;
    for (const Recording& recording : recordings) common = std::gcd(common, recording.every);
    recordings.push_back({guard_counter, common});
  }
  try {
    subscription_ =
        simulation_.subscribe({recordings, [this](const Reply& reply) { receive(reply); }, true});
  } catch (const Error&) {
    throw_any_failure();
    throw;
  }
}

void Recorder::restart(std::int64_t first) {
  for (SampleBatch& batch : take_held()) {
    // Samples by the clock are taken only once their time is settled.
    if (!batch.is_by_clock) {
      batch.reply.time = std::min(batch.reply.time, first - 1);
      for (std::vector<Sample>& samples : batch.reply.recordings)
        std::erase_if(samples, [&](const Sample& sample) { return sample.time >= first; });
    }
    hold(std::move(batch));
  }
  subscribe();
}

void Recorder::receive(const Reply& reply) {
  if (holds_) return hold({reply});
  std::int64_t last_time = reply.time;
  if (has_frozen_states_ && !reply.recordings.back().empty()) {
    const auto& [time, frozen_for] = reply.recordings.back().back();
    if (frozen_for.scalar() > 0) last_time = time - std::llround(frozen_for.scalar());
  }
  write(reply, false, last_time);
}

void Recorder::hold(SampleBatch batch) {
  const std::scoped_lock lock(mutex_);
  held_.push_back(std::move(batch));
}

Recorder::HeldSamples Recorder::take_held() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(held_, {});
}

void Recorder::write(const HeldSamples& held, std::int64_t last_time) {
  for (const SampleBatch& batch : held) write(batch.reply, batch.is_by_clock, last_time);
}

void Recorder::write(const Reply& reply, bool is_by_clock, std::int64_t last_time) {
  try {
    outputs_.write_samples(reply, is_by_clock, last_time);
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    failure_ = std::current_exception();
    throw;
  }
}

void Recorder::throw_any_failure() const {
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace pinion::runner
