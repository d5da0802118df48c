#pragma once

#include "apps/cli/checkpoints.hpp"
#include "apps/cli/feeds.hpp"

namespace pinion::cli {

/// With `--checkpoint`, takes a simulation that has lost a worker back to its last checkpoint, on
/// the devices that remain.
class Recovery {
 public:
  Recovery(const CommandLine& line, const Config& config, Model& model, const Feeds& feeds,
           CheckpointWriter& checkpoints);

  /// False if the simulation has lost no worker. Throws if it has, and cannot go on.
  bool recover(const Simulation& simulation);
  /// The same for a service, to be called again and again. A background run goes on. It returns the
  /// failure that remains, if any.
  std::string watch(const Simulation& simulation);

 private:
  void give_up_worker(const std::string& worker, const std::string& reason);
  std::shared_ptr<Checkpoint> last_checkpoint();

  const CommandLine& line_;
  Log log_;
  Placement placement_;
  Model& model_;
  const Feeds& feeds_;
  CheckpointWriter& checkpoints_;
  bool was_running_ = false;
  bool has_given_up_ = false;
};

}  // namespace pinion::cli
