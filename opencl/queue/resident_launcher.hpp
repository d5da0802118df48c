#pragma once

#include <pinion/array.hpp>

#include "allocation/resident_layout.hpp"
#include "opencl/device/api.hpp"

namespace pinion::opencl {

/// A place in a buffer, in bytes.
struct BufferOffset {
  cl::Buffer buffer{};
  std::size_t offset = 0;
};

/// A resident kernel that has been built. Its launches must not overlap.
class ResidentLauncher {
 public:
  ResidentLauncher(const cl::Program& program, const allocation::Plan& plan,
                   allocation::PhaseId phase, const optimizer::ResidentKernel& kernel);

  const allocation::ResidentLayout& layout() const { return layout_; }
  cl::Kernel& built() { return built_; }

  /// Names the buffer in which a kernel that `may_fail` reports, and the time to report.
  void report_to(const cl::Buffer& failures, cl_long time);
  /// The layout's arguments must have been set. Only a layout with samples needs `samples`.
  void launch(const cl::CommandQueue& queue, cl_long time, std::int64_t repeats,
              const BufferOffset& samples);

 private:
  const optimizer::ResidentKernel& kernel_;
  allocation::ResidentLayout layout_;
  cl::Kernel built_;
  cl::Buffer counters_;
  cl_int set_ = 0;
};

}  // namespace pinion::opencl
