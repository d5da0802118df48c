#pragma once

#include <functional>
#include <map>
#include <stop_token>

#include "allocation/task_cursor.hpp"
#include "core/support/stopwatch.hpp"
#include "opencl/queue/pinned_memory.hpp"
#include "optimizer/kernel/target.hpp"

namespace pinion::opencl {

/// Waits for a device on behalf of loops: for their conditions, and for reports of their failure.
class LoopReader {
 public:
  /// A wait that takes over `timeout_seconds` throws, unless that is 0.
  LoopReader(const cl::Context& context, cl::CommandQueue queue,
             const optimizer::KernelCircuit& circuit, double timeout_seconds);

  /// A stop request makes every later wait throw.
  void set_stop_token(std::stop_token stop) { stop_ = std::move(stop); }

  /// Decides at a `repeat`, by the first number of a buffer. A GPU would be idle during that read,
  /// so `start_body`, if given, may be called before it ends, to enqueue the body's first task.
  /// That is not done where the loop ended the last time.
  void decide(allocation::TaskCursor& cursor, const cl::Buffer& buffer,
              const std::function<void()>& start_body);
  /// Counts a command of a loop, and waits if the device has fallen far behind.
  void pace();
  void wait_for(const cl::Event& event) const;

  /// Returns the buffer in which resident kernels report a failure: the loop's number plus 1, the
  /// phase and the time. `may_fail` says whether the kernel that gets it can.
  const cl::Buffer& failures(bool may_fail);
  /// Throws EndlessLoop if a kernel has reported that a loop passed the most iterations.
  void check_for_failure();

 private:
  void download(const cl::Buffer& buffer, std::size_t bytes,
                const std::function<void()>& meanwhile = {});

  cl::CommandQueue queue_;
  const optimizer::KernelCircuit& circuit_;
  double timeout_seconds_;
  std::stop_token stop_;
  PinnedMemory memory_;
  cl::Buffer failures_;
  bool may_have_failed_ = false;
  std::int64_t commands_ = 0;
  cl::Event marker_;
  /// For each loop, the iterations after which its condition last ended it.
  std::map<std::uint32_t, std::int64_t> last_counts_;
};

}  // namespace pinion::opencl
