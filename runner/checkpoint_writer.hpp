#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <mutex>
#include <pinion/checkpoint.hpp>
#include <pinion/runner.hpp>

namespace pinion::runner {

/// The value of each of a model's consts, as JSON, by name.
using Consts = std::map<std::string, std::string>;

/// Returns the key of the checkpoint's note that holds a const's value.
inline std::string const_note_key(const std::string& name) { return "const " + name; }

/// The key of the note that marks the checkpoint of a run which has not reached its end.
constexpr const char* unfinished_note_key = "unfinished";

/// Writes checkpoints to one file, one at a time, on a thread of its own so that the run can go on.
/// Any thread may call it.
class CheckpointWriter {
 public:
  /// Each checkpoint gets the consts as notes, so that a resumed run can warn of a changed one.
  CheckpointWriter(RunOptions::Checkpointing options, Consts consts)
      : options_(std::move(options)), consts_(std::move(consts)) {}

  /// Whether the run has a checkpoint file at all.
  bool is_enabled() const { return options_.path.has_value(); }
  /// The steps between checkpoints. Without an interval, a run writes one only at its end.
  std::optional<std::int64_t> interval() const { return options_.every; }
  /// Whether this run has begun a checkpoint. Until then, the file may be that of another run.
  bool has_started() const { return has_started_; }

  /// Asks the run loop for an extra checkpoint.
  void request() { is_requested_ = true; }
  bool is_requested() const { return is_requested_; }
  /// Returns whether a request was waiting, and clears it.
  bool take_request() { return is_requested_.exchange(false); }

  /// Waits for the previous checkpoint, and starts to write this one. `before_commit` runs on the
  /// writing thread before the file is replaced.
  void start(Checkpoint checkpoint, std::function<void()> before_commit = {});
  /// Throws if the write in progress has failed. It does not wait.
  void poll();
  /// Waits for the write in progress, and throws if it fails.
  void wait();
  /// Writes a checkpoint and waits for it.
  void write(Checkpoint checkpoint);

 private:
  RunOptions::Checkpointing options_;
  Consts consts_;
  std::future<void> writing_;
  std::atomic<bool> has_started_ = false;
  std::atomic<bool> is_requested_ = false;
  std::recursive_mutex mutex_;
};

}  // namespace pinion::runner
