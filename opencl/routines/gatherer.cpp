#include "opencl/routines/gatherer.hpp"

namespace pinion::opencl {
namespace {

/// The kernel takes the counts and strides of eight axes, with the slowest first.
constexpr const char* source = R"(
kernel void gather(global const uchar* from, global uchar* to, long first, long8 counts, long8 strides,
                   long pitch, long element_bytes) {
  const long column = get_global_id(0) % pitch;
  long row = get_global_id(0) / pitch, offset = first + column * strides.s7;
#define TAKE(axis) offset += row % counts.axis * strides.axis, row /= counts.axis
  TAKE(s6), TAKE(s5), TAKE(s4), TAKE(s3), TAKE(s2), TAKE(s1), TAKE(s0);
  if (column >= counts.s7 || row != 0) return;
  for (long k = 0; k < element_bytes; ++k)
    to[get_global_id(0) * element_bytes + k] = from[offset * element_bytes + k];
}
)";

}  // namespace

Gatherer::Gatherer(const BuildContext& build_context)
    : context_(build_context.context),
      target_(build_context.target),
      kernel_(build_context.build(source), "gather"),
      group_size_(std::min<std::int64_t>(64, group_limit(kernel_, build_context.device))) {
  gather(build_context.queue, build_context.scratch({{{1}}})[0], {1}, {}, {{0}, {1}, {1}});
  build_context.queue.finish();
}

const cl::Buffer& Gatherer::gather(const cl::CommandQueue& queue, const cl::Buffer& plane,
                                   const Shape& shape, const NumberFormat& format,
                                   const StridedBox& box) {
  if (const std::int64_t bytes = target_.buffer_bytes(box.counts, format); bytes > result_bytes_)
    result_ = cl::Buffer(context_, CL_MEM_READ_WRITE, result_bytes_ = bytes);
  const Shape stored = target_.padded(shape);
  const Shape padded = target_.padded(box.counts);
  cl_long first = 0;
  cl_long8 counts{{1, 1, 1, 1, 1, 1, 1, 1}};
  cl_long8 strides{};
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(), slot = 7; axis-- > 0; stride *= stored[axis], --slot) {
    first += box.origin[axis] * stride;
    counts.s[slot] = box.counts[axis];
    strides.s[slot] = box.strides[axis] * stride;
  }
  kernel_.setArg(0, plane);
  kernel_.setArg(1, result_);
  kernel_.setArg(2, first);
  kernel_.setArg(3, counts);
  kernel_.setArg(4, strides);
  kernel_.setArg(5, cl_long{padded.back()});
  kernel_.setArg(6, cl_long{target_.element_bytes(format)});
  queue.enqueueNDRangeKernel(kernel_, cl::NullRange,
                             cl::NDRange(round_up(element_count(padded), group_size_)),
                             cl::NDRange(group_size_));
  return result_;
}

}  // namespace pinion::opencl
