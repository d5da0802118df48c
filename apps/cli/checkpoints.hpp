// `--checkpoint`, `--checkpoint-every` and `--resume`.
#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <mutex>
#include <pinion/checkpoint.hpp>
#include <pinion/model.hpp>
#include <pinion/runtime.hpp>

#include "apps/cli/command_line.hpp"
#include "core/support/log.hpp"

namespace pinion::cli {

std::vector<Option> checkpoint_options();

/// The checkpoint of `--resume`, or null, with the params that `--set` gives. The model takes over
/// its precision.
std::shared_ptr<Checkpoint> checkpoint_to_resume(const CommandLine& line, Model& model,
                                                 const Log& log);

/// Names the file if that checkpoint does not fit.
Simulation launch(const Runtime& runtime, const Circuit& circuit, const CommandLine& line,
                  const std::shared_ptr<Checkpoint>& resumed);

/// Writes checkpoints, one at a time, while the run goes on.
class CheckpointWriter {
 public:
  /// Refuses a path that cannot be written.
  CheckpointWriter(const CommandLine& line, const Model& model);

  bool is_wanted() const { return !path_.empty(); }
  /// Without one, there is a checkpoint only at the end.
  std::optional<std::int64_t> interval() const { return interval_; }
  /// Whether the file is, or is about to be, of this run.
  bool has_started() const { return has_started_; }

  /// Waits for the one before. `first` runs before the file is replaced.
  void start(Checkpoint checkpoint, std::function<void()> first = {});
  // These throw if the writing has failed.
  void poll();
  void wait();

 private:
  std::string path_;
  std::optional<std::int64_t> interval_;
  std::map<std::string, std::string> consts_;
  std::future<void> writing_;
  std::atomic<bool> has_started_ = false;
  std::recursive_mutex mutex_;
};

}  // namespace pinion::cli
