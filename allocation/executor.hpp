// The interface through which a device actor runs a plan, on OpenCL or in the interpreter.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "allocation/batch.hpp"

namespace pinion {

/// The host memory of the channels, indexed by channel and slot. It can outlive its executor.
using ChannelMemory = std::vector<std::vector<std::shared_ptr<std::byte>>>;

class Executor {
 public:
  virtual ~Executor() = default;

  /// Builds and allocates what these phases need, and returns how long each part took. It blocks.
  /// It may run concurrently with the other methods, but not with itself.
  virtual Spans prepare(const std::vector<PhaseId>& phases) = 0;
  /// Returns the channels' host memory, which the first `prepare` allocates.
  virtual ChannelMemory channel_memory() const = 0;

  /// Starts a batch. Its phases must have been prepared.
  virtual void submit(const Batch& batch) = 0;

  /// Arranges for `notify` to be called, on any thread, when the most recently submitted batch
  /// ends. If that batch fails, the call may never come.
  virtual void when_finished(std::function<void()> notify) = 0;

  /// Returns the result of the oldest batch, if it has ended. Throws if it failed or timed out.
  virtual std::optional<BatchResult> take_finished() = 0;

  /// Waits a limited time for the device to stop, and returns whether it did. If it did not,
  /// destroying the executor would hang, or free memory that is in use.
  virtual bool wait_until_idle() { return true; }
};

}  // namespace pinion
