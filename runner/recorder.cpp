#include "runner/recorder.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace pinion::runner {

Recorder::Recorder(const Simulation& simulation, Outputs& outputs, std::optional<Guard> guard)
    : outputs_(outputs), guard_(guard) {
  std::vector<Recording> recordings = outputs.recordings();
  if (recordings.empty()) return;
  if (guard == Guard::freeze) {
    std::int64_t common = 0;
    for (const Recording& recording : recordings) common = std::gcd(common, recording.every);
    recordings.push_back({guard_counter, common});
  }
  try {
    subscription_ =
        simulation.subscribe({recordings, [this](const Reply& reply) { receive(reply); }, true});
  } catch (const Error&) {
    throw_any_failure();
    throw;
  }
}

void Recorder::receive(const Reply& reply) {
  if (guard_ == Guard::persist) {
    const std::scoped_lock lock(mutex_);
    return held_.push_back(reply);
  }
  std::int64_t last_time = reply.time;
  if (guard_ == Guard::freeze && !reply.recordings.back().empty()) {
    const auto& [time, frozen_for] = reply.recordings.back().back();
    if (frozen_for.scalar() > 0) last_time = time - std::llround(frozen_for.scalar());
  }
  write(reply, last_time);
}

Recorder::HeldSamples Recorder::take_held() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(held_, {});
}

void Recorder::write(const HeldSamples& held, std::int64_t last_time) {
  for (const Reply& reply : held) write(reply, last_time);
}

std::int64_t Recorder::max_steps_held() const {
  constexpr double max_bytes = 128 << 20;
  const double steps = guard_ == Guard::persist ? max_bytes / outputs_.bytes_per_step() : INFINITY;
  // The upper limit bounds the memory of a replay, which records the guard at each step.
  return static_cast<std::int64_t>(std::clamp(steps, 1.0, 0x1p20));
}

void Recorder::write(const Reply& reply, std::int64_t last_time) {
  try {
    outputs_.write_samples(reply, last_time);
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
