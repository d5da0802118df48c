#include "opencl/queue/buffers.hpp"

#include <algorithm>

#include "allocation/memory.hpp"

namespace pinion::opencl {

void Buffers::allocate(RegisterId id, const cl::Context& context, const cl::CommandQueue& queue) {
  const allocation::BufferId number = plan_.buffer_of[id];
  cl::Buffer& buffer = buffers_[number];
  if (buffer() != nullptr) return;
  // On a CPU, planes that all start at one offset in a page fight over the same few cache lines,
  // which halves the speed of a kernel that streams many. So each starts a little further on.
  const std::size_t alignment = device_.handle->device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8;
  const bool is_cpu = device_.info.kind == ExecutionMode::cpu;
  const std::int64_t bytes = plan_.buffer_bytes[number];
  const auto offset =
      static_cast<std::int64_t>(number % 32 * 3 * alignment % allocation::max_buffer_offset);
  const bool is_shifted = is_cpu && offset + bytes <= device_.largest_buffer_bytes;
  const cl_buffer_region region{static_cast<std::size_t>(is_shifted ? offset : 0),
                                static_cast<std::size_t>(bytes)};
  cl::Buffer whole(context, CL_MEM_READ_WRITE, region.origin + region.size);
  buffer = region.origin == 0
               ? whole
               : whole.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region);
  // Writing to the buffer now shows whether the memory exists, and keeps page faults out of the
  // steps.
  fill_with_zeros(queue, buffer, region.size);
}

void fill_with_zeros(const cl::CommandQueue& queue, const cl::Buffer& buffer, std::size_t bytes) {
  // NVIDIA's fill hangs at 2 GiB and over.
  constexpr std::size_t max_filled = 1 << 30;
  queue.enqueueFillBuffer(buffer, cl_uint{0}, 0, std::min(bytes, max_filled));
}

}  // namespace pinion::opencl
