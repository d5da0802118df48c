#include "opencl/queue/pinned_memory.hpp"

#include <utility>

namespace pinion::opencl {

PinnedMemory::PinnedMemory(const cl::Context& context, cl::CommandQueue queue, std::size_t size)
    : queue_(std::move(queue)),
      size_(size),
      buffer_(context, CL_MEM_ALLOC_HOST_PTR, size),
      data_(static_cast<std::byte*>(
          queue_.enqueueMapBuffer(buffer_, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0, size))) {}

PinnedMemory::~PinnedMemory() {
  clEnqueueUnmapMemObject(queue_(), buffer_(), data_, 0, nullptr, nullptr);
  clFinish(queue_());
}

}  // namespace pinion::opencl
