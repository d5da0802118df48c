#include "runner/replay.hpp"

#include <algorithm>

#include "core/fields/encoding.hpp"

namespace pinion::runner {

Replay::Replay(const Circuit& circuit) {
  for (const FieldInfo& field : circuit.fields()) {
    if (field.role != FieldRole::probe)
      snapshot_bytes_ += static_cast<std::int64_t>(encoded_bytes(field.type, Encoding::f32));
  }
  // The cost of a snapshot is estimated from its size, until one has been timed.
  constexpr double bytes_per_second = 1e9;
  snapshot_seconds_ = static_cast<double>(snapshot_bytes_) / bytes_per_second;
}

void Replay::set_start(std::shared_ptr<const Checkpoint> start) { snapshot_ = std::move(start); }

void Replay::refresh(const Simulation& simulation) {
  // Snapshots take at most a fiftieth of the run's time. The time between two of them is also the
  // longest that a replay can take.
  if (since_snapshot_.seconds() <= std::max(50 * snapshot_seconds_, 1.0)) return;
  const Stopwatch taking;
  snapshot_.reset();
  snapshot_ = std::make_shared<const Checkpoint>(simulation.checkpoint());
  changes_.erase(changes_.begin(), changes_.lower_bound(snapshot_->time));
  snapshot_seconds_ = taking.seconds();
  since_snapshot_ = {};
}

void Replay::go_to(const Simulation& simulation, std::int64_t time) const {
  std::int64_t reached = simulation.submit({.reset = true, .restore = snapshot_}).get().time;
  for (const auto& [when, change] : changes_) {
    if (when < reached || when > time) continue;
    reached = simulation.step(when - reached);
    change();
  }
  simulation.step(time - reached);
}

}  // namespace pinion::runner
