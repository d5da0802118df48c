#include "opencl/queue/buffers.hpp"

#include <algorithm>

namespace pinion::opencl {

void Buffers::allocate(RegisterId id, BufferPool& pool, const cl::CommandQueue& queue) {
  const allocation::BufferId number = plan_.buffer_of[id];
  if (is_allocated_[number]) return;
  buffers_[number] = pool.take(plan_.buffer_bytes[number], number);
  is_allocated_[number] = true;
  // Writing to the buffer now shows whether the memory exists, and keeps page faults out of the
  // steps.
  fill_with_zeros(queue, *buffers_[number], plan_.buffer_bytes[number]);
}

void fill_with_zeros(const cl::CommandQueue& queue, const cl::Buffer& buffer, std::size_t bytes) {
  // NVIDIA's fill hangs at 2 GiB and over.
  constexpr std::size_t max_filled = 1 << 30;
  if (bytes % sizeof(cl_uint) == 0) {
    queue.enqueueFillBuffer(buffer, cl_uint{0}, 0, std::min(bytes, max_filled));
  } else {
    queue.enqueueFillBuffer(buffer, cl_uchar{0}, 0, std::min(bytes, max_filled));
  }
}

}  // namespace pinion::opencl
