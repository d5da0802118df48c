#include "runner/recovery.hpp"

#include <fmt/format.h>

#include "runner/options.hpp"

namespace pinion::runner {

Recovery::Recovery(const Config& config, const RunOptions& options,
                   const std::string& rewind_obstacle, LastCheckpoint last_checkpoint)
    : log_(config),
      placement_{config.devices, config.workers, config.partition},
      last_checkpoint_(std::move(last_checkpoint)) {
  if (config.mpi) {
    obstacle_ = options.checkpoint.path ? "start the job again, and resume its last checkpoint"
                                        : "the job cannot go on";
  } else if (!options.checkpoint.path) {
    obstacle_ = fmt::format("with {}, a run goes on without a lost worker",
                            option_name(options, "checkpoint"));
  } else if (!rewind_obstacle.empty()) {
    obstacle_ = "the run cannot go back to its checkpoint, because " + rewind_obstacle;
  }
}

void Recovery::drop_worker(const std::string& worker, const std::string& reason) {
  if (!obstacle_.empty()) throw Error(reason + "; " + obstacle_);
  if (std::erase(placement_.workers, worker) == 0) throw Error(reason);
  if (placement_.workers.empty() && placement_.devices.empty())
    throw Error(reason + "; no device remains");
  log_.warn(reason);
}

bool Recovery::recover(const Simulation& simulation) {
  const Status status = simulation.status();
  if (status.lost_worker.empty()) return false;
  drop_worker(status.lost_worker, status.failure);
  const std::shared_ptr<const Checkpoint> checkpoint = last_checkpoint_();
  while (true) {
    try {
      simulation.move_to(placement_);
      const std::int64_t time =
          simulation.submit({.reset = true, .restore = checkpoint}).get().time;
      log_.warn(fmt::format("going on from step {} on {}", time, simulation.status().device));
      return true;
    } catch (const WorkerLost& another) {
      drop_worker(another.worker(), another.what());
    }
  }
}

std::string Recovery::poll(const Simulation& simulation) {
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

}  // namespace pinion::runner
