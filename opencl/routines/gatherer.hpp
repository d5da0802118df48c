#pragma once

#include "allocation/batch.hpp"
#include "opencl/routines/routine.hpp"

namespace pinion::opencl {

/// Copies a strided box of points out of a plane, so that only those points cross the bus.
class Gatherer {
 public:
  /// Builds the gather kernel. It blocks.
  explicit Gatherer(const BuildContext& build_context);

  /// Returns a plane of the same format and of the shape `box.counts`, which the next call
  /// overwrites. The queue must run in order.
  const cl::Buffer& gather(const cl::CommandQueue& queue, const cl::Buffer& plane,
                           const Shape& shape, const NumberFormat& format, const StridedBox& box);

 private:
  cl::Context context_;
  optimizer::Target target_;
  cl::Kernel kernel_;
  std::int64_t group_size_;
  cl::Buffer result_;
  std::int64_t result_bytes_ = 0;
};

}  // namespace pinion::opencl
