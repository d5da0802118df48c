#include "runner/replay.hpp"

#include <algorithm>
#include <pinion/files.hpp>
#include <random>

#include "actors/field_reader.hpp"
#include "core/support/messages.hpp"

namespace pinion::runner {
namespace {

bool has_divided_states(const Simulation& simulation) {
  return std::ranges::any_of(
      simulation.fields(), [status = simulation.status()](const FieldInfo& field) {
        return field.role == FieldRole::state && actors::stays_divided(field.type, status);
      });
}

}  // namespace

Replay::Replay(const Circuit& circuit, std::optional<std::filesystem::path> checkpoint)
    : checkpoint_path_(std::move(checkpoint)) {
  for (const FieldInfo& field : circuit.fields()) {
    if (field.role != FieldRole::probe)
      snapshot_bytes_ += static_cast<std::int64_t>(encoded_bytes(field.type, Encoding::f32));
  }
  // The cost of a snapshot is estimated from its size, until one has been timed.
  constexpr double bytes_per_second = 1e9;
  snapshot_seconds_ = static_cast<double>(snapshot_bytes_) / bytes_per_second;
}

std::shared_ptr<const Checkpoint> Replay::take_snapshot(const Simulation& simulation) const {
  if (!has_divided_states(simulation))
    return std::make_shared<const Checkpoint>(simulation.checkpoint());
  const std::filesystem::path path = (checkpoint_path_ ? checkpoint_path_->parent_path()
                                                       : std::filesystem::temp_directory_path()) /
                                     fmt::format(".pinion-{:08x}.snapshot", std::random_device{}());
  const std::shared_ptr<void> unlink(nullptr, [&](void*) { std::remove(path.c_str()); });
  save_checkpoint(path, simulation.checkpoint_in_place());
  return std::make_shared<const Checkpoint>(open_checkpoint(path));
}

void Replay::set_start(std::shared_ptr<const Checkpoint> start) { snapshot_ = std::move(start); }

void Replay::refresh(const Simulation& simulation) {
  // Snapshots take at most a fiftieth of the run's time. The time between two of them is also the
  // longest that a replay can take.
  if (since_snapshot_.seconds() <= std::max(50 * snapshot_seconds_, 1.0)) return;
  const Stopwatch taking;
  const bool is_in_memory = !has_divided_states(simulation);
  if (is_in_memory) snapshot_.reset();
  try {
    snapshot_ = take_snapshot(simulation);
    changes_.erase(changes_.begin(), changes_.lower_bound(snapshot_->time));
  } catch (const std::runtime_error&) {
    // Without room for the file, the older snapshot still serves, and a replay only takes longer.
    if (is_in_memory || !simulation.status().failure.empty()) throw;
  }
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
