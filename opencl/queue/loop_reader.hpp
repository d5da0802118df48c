#pragma once

#include <functional>
#include <optional>
#include <stop_token>

#include "core/support/stopwatch.hpp"
#include "opencl/queue/pinned_memory.hpp"
#include "optimizer/kernel/target.hpp"

namespace pinion::opencl {

/// Waits for a device on behalf of loops: for their conditions, and for reports of their failure.
class LoopReader {
 public:
  /// A wait that takes over `timeout_seconds` throws, unless that is 0.
  LoopReader(const cl::Context& context, cl::CommandQueue queue, const optimizer::Target& target,
             double timeout_seconds);

  /// A stop request makes every later wait throw.
  void set_stop_token(std::stop_token stop) { stop_ = std::move(stop); }

  /// Returns the first number of a buffer, once all earlier commands have ended. `meanwhile` may
  /// enqueue further commands, for which the read does not wait.
  double read(const cl::Buffer& buffer, const std::function<void()>& meanwhile);
  /// Counts a command of a loop, and waits if the device has fallen far behind.
  void pace();
  void wait_for(const cl::Event& event) const;

  /// A loop of a resident kernel that has passed the most iterations.
  struct Failure {
    std::uint32_t loop;
    std::uint32_t phase;
    std::int64_t time;
  };
  /// Returns the buffer in which resident kernels report a failure: the loop's number plus 1, the
  /// phase and the time. `may_fail` says whether the kernel that gets it can.
  const cl::Buffer& failures(bool may_fail);
  /// Returns the failure that has been reported, if a kernel can have reported one.
  std::optional<Failure> read_failure();

 private:
  void download(const cl::Buffer& buffer, std::size_t bytes,
                const std::function<void()>& meanwhile = {});

  cl::CommandQueue queue_;
  Precision precision_;
  bool is_cpu_;
  double timeout_seconds_;
  std::stop_token stop_;
  PinnedMemory memory_;
  cl::Buffer failures_;
  bool may_have_failed_ = false;
  std::int64_t commands_ = 0;
  cl::Event marker_;
};

}  // namespace pinion::opencl
