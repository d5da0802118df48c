#include "apps/cli/checkpoint_timer.hpp"

#include <set>

namespace pinion::cli {
namespace {

/// Puts checkpoints together from samples of all their fields, since one that is asked for would
/// come some steps late.
class CheckpointAssembler {
 public:
  CheckpointAssembler(Checkpoint start, std::set<std::string> fed_sensors)
      : start_(std::move(start)), fed_sensors_(std::move(fed_sensors)) {
    for (Checkpoint::Entry& entry : start_.fields) entry = {entry.info, {}, entry.position};
  }

  std::vector<Recording> recordings(std::int64_t interval) const {
    std::vector<Recording> all;
    for (const Checkpoint::Entry& entry : start_.fields) all.push_back({entry.info.name, interval});
    return all;
  }

  /// The latest in a delivery, unless that is of the start or of a reset.
  std::optional<Checkpoint> latest(const Reply& samples) {
    if (samples.recordings[0].front().time == 0) {
      start_.time = 0;
      for (Checkpoint::Entry& entry : start_.fields) entry.position = is_fed(entry) ? 1 : 0;
    }
    Checkpoint checkpoint = start_;
    checkpoint.time = samples.recordings[0].back().time;
    if (checkpoint.time == start_.time) return std::nullopt;
    for (std::size_t k = 0; k < checkpoint.fields.size(); ++k) {
      Checkpoint::Entry& entry = checkpoint.fields[k];
      entry.value = samples.recordings[k].back().value;
      if (is_fed(entry)) entry.position += checkpoint.time - start_.time;
    }
    return checkpoint;
  }

 private:
  bool is_fed(const Checkpoint::Entry& entry) const {
    return fed_sensors_.contains(entry.info.name);
  }

  /// Without its values.
  Checkpoint start_;
  std::set<std::string> fed_sensors_;
};

}  // namespace

Subscription checkpoint_at_intervals(const Simulation& simulation, const CommandLine& line,
                                     std::int64_t interval, std::function<void(Checkpoint)> save) {
  std::set<std::string> fed_sensors;
  for (const std::string& option : line.repeated("sensor"))
    fed_sensors.insert(split_assignment(option, "--sensor NAME=SOURCE").first);
  const auto assembler = std::make_shared<CheckpointAssembler>(simulation.checkpoint_in_place(),
                                                               std::move(fed_sensors));
  const std::vector<Recording> recordings = assembler->recordings(interval);
  if (recordings.empty()) return {};
  const auto receive = [assembler, save = std::move(save)](const Reply& samples) {
    if (std::optional<Checkpoint> checkpoint = assembler->latest(samples))
      save(std::move(*checkpoint));
  };
  return simulation.subscribe({.recordings = recordings, .receive = receive, .own_thread = true});
}

}  // namespace pinion::cli
