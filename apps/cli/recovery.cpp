#include "apps/cli/recovery.hpp"

#include <fmt/format.h>

#include <pinion/files.hpp>

namespace pinion::cli {

Recovery::Recovery(const CommandLine& line, const Config& config, Model& model, const Feeds& feeds,
                   CheckpointWriter& checkpoints)
    : line_(line),
      log_(config),
      placement_{config.devices, config.workers, config.partition},
      model_(model),
      feeds_(feeds),
      checkpoints_(checkpoints) {}

void Recovery::give_up_worker(const std::string& worker, const std::string& reason) {
  if (!checkpoints_.is_wanted())
    throw Error(reason + "; with --checkpoint, a run goes on without a lost worker");
  if (!feeds_.can_rewind())
    throw Error(reason +
                "; the run cannot go back to its checkpoint, because a sensor reads a pipe");
  if (std::erase(placement_.workers, worker) == 0) throw Error(reason);
  if (placement_.workers.empty() && placement_.devices.empty())
    throw Error(reason + "; no device remains");
  log_.warn(reason);
}

std::shared_ptr<Checkpoint> Recovery::last_checkpoint() {
  checkpoints_.wait();
  if (!checkpoints_.has_started()) return checkpoint_to_resume(line_, model_, log_);
  return std::make_shared<Checkpoint>(open_checkpoint(*line_.single("checkpoint")));
}

bool Recovery::recover(const Simulation& simulation) {
  const Status status = simulation.status();
  if (status.lost_worker.empty()) return false;
  give_up_worker(status.lost_worker, status.failure);
  const std::shared_ptr<Checkpoint> checkpoint = last_checkpoint();
  while (true) {
    try {
      simulation.move_to(placement_);
      const std::int64_t time =
          simulation.submit({.reset = true, .restore = checkpoint}).get().time;
      log_.warn(fmt::format("going on from step {} on {}", time, simulation.status().device));
      return true;
    } catch (const WorkerLost& another) {
      give_up_worker(another.worker(), another.what());
    }
  }
}

std::string Recovery::watch(const Simulation& simulation) {
  const Status status = simulation.status();
  if (status.failure.empty()) was_running_ = status.is_running;
  if (status.lost_worker.empty() || has_given_up_) return status.failure;
  try {
    if (recover(simulation) && was_running_) simulation.run_async();
    return {};
  } catch (const Error& error) {
    has_given_up_ = true;
    return error.what();
  }
}

}  // namespace pinion::cli
