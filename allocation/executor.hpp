// What a device actor runs a plan through.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "allocation/batch.hpp"

namespace pinion {

/// The host memory of each slot of each channel. It can outlive its executor.
using ChannelMemory = std::vector<std::vector<std::shared_ptr<std::byte>>>;

class Executor {
 public:
  virtual ~Executor() = default;

  /// Builds and allocates what these phases need, and returns how long the parts took. It blocks.
  /// It may overlap the other calls, but not itself.
  virtual Spans prepare(const std::vector<PhaseId>& phases) = 0;
  /// It exists from the first `prepare` on.
  virtual ChannelMemory channel_memory() const = 0;

  /// Starts a batch whose phases are prepared.
  virtual void submit(const Batch& batch) = 0;

  /// Has `notify` called, on any thread, when the latest batch ends. It may be lost if that fails.
  virtual void when_finished(std::function<void()> notify) = 0;

  /// The result of the oldest batch, if it has ended. Throws if it failed, or is long overdue.
  virtual std::optional<BatchResult> take_finished() = 0;

  /// Waits a limited time for the device to stop. If it does not, destroying the executor would
  /// hang, or free memory that is in use.
  virtual bool wind_down() { return true; }
};

}  // namespace pinion
