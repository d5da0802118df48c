#include "runner/periodic_checkpoints.hpp"

#include "runner/checkpoint_writer.hpp"

namespace pinion::runner {
namespace {

/// Assembles checkpoints from samples of all their fields. Asking the simulation for a checkpoint
/// would not do, because it would be taken some steps after the wanted time.
class CheckpointAssembler {
 public:
  CheckpointAssembler(Checkpoint start, std::set<std::string> connected_sensors)
      : start_(std::move(start)), connected_sensors_(std::move(connected_sensors)) {
    for (Checkpoint::Entry& entry : start_.fields) entry = {entry.info, {}, entry.position};
  }

  std::vector<Recording> recordings(std::int64_t interval) const {
    std::vector<Recording> all;
    for (const Checkpoint::Entry& entry : start_.fields) all.push_back({entry.info.name, interval});
    return all;
  }

  /// Returns the checkpoint of a delivery's last time, unless that is the time of the start or of a
  /// reset.
  std::optional<Checkpoint> latest(const Reply& samples) {
    if (samples.recordings[0].front().time == 0) {
      start_.time = 0;
      for (Checkpoint::Entry& entry : start_.fields) entry.position = is_connected(entry) ? 1 : 0;
    }
    Checkpoint checkpoint = start_;
    checkpoint.notes[unfinished_note_key] = "true";
    checkpoint.time = samples.recordings[0].back().time;
    if (checkpoint.time == start_.time) return std::nullopt;
    for (std::size_t k = 0; k < checkpoint.fields.size(); ++k) {
      Checkpoint::Entry& entry = checkpoint.fields[k];
      entry.value = samples.recordings[k].back().value;
      if (is_connected(entry)) entry.position += checkpoint.time - start_.time;
    }
    return checkpoint;
  }

 private:
  bool is_connected(const Checkpoint::Entry& entry) const {
    return connected_sensors_.contains(entry.info.name);
  }

  /// The time and the sensors' positions at the start or at the last reset. It holds no values.
  Checkpoint start_;
  std::set<std::string> connected_sensors_;
};

}  // namespace

Subscription subscribe_to_checkpoints(const Simulation& simulation, Checkpoint start,
                                      std::int64_t interval,
                                      std::set<std::string> connected_sensors,
                                      std::function<void(Checkpoint)> save) {
  const auto assembler =
      std::make_shared<CheckpointAssembler>(std::move(start), std::move(connected_sensors));
  const std::vector<Recording> recordings = assembler->recordings(interval);
  if (recordings.empty()) return {};
  const auto receive = [assembler, save = std::move(save)](const Reply& samples) {
    if (std::optional<Checkpoint> checkpoint = assembler->latest(samples))
      save(std::move(*checkpoint));
  };
  return simulation.subscribe({.recordings = recordings, .receive = receive, .own_thread = true});
}

}  // namespace pinion::runner
