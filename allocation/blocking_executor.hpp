// Lets a device actor, whose handlers never wait, use an executor that must.
#pragma once

#include <stop_token>

#include "allocation/executor.hpp"

namespace pinion {

/// Runs one batch at a time, and returns only when it has ended. The other methods are
/// `Executor`'s.
class BlockingExecutor {
 public:
  virtual ~BlockingExecutor() = default;

  virtual Spans prepare(const std::vector<PhaseId>& phases) = 0;
  virtual ChannelMemory channel_memory() const = 0;
  /// A stop request ends a long loop, with an Error.
  virtual BatchResult run(const Batch& batch, const std::stop_token& stop) = 0;
  virtual bool wait_until_idle() { return true; }
};

/// Returns an executor that runs its batches on a thread of its own.
std::unique_ptr<Executor> on_own_thread(std::unique_ptr<BlockingExecutor> executor);

}  // namespace pinion
