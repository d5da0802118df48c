#include "opencl/queue/buffer_pool.hpp"

#include "allocation/memory.hpp"

namespace pinion::opencl {

BufferPool::BufferPool(cl::Context context, const Device& device, bool keeps_spares)
    : context_(std::move(context)),
      alignment_(device.info.kind == ExecutionMode::cpu
                     ? device.handle->device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8
                     : 0),
      largest_bytes_(device.largest_buffer_bytes),
      keeps_spares_(keeps_spares) {}

SharedBuffer BufferPool::take(std::int64_t bytes, std::optional<std::size_t> number) {
  const auto release = [bytes, home = keeps_spares_
                                          ? weak_from_this()
                                          : std::weak_ptr<BufferPool>()](cl::Buffer* held) {
    const std::unique_ptr<cl::Buffer> buffer(held);
    if (const std::shared_ptr<BufferPool> pool = home.lock()) {
      const std::scoped_lock lock(pool->mutex_);
      pool->spares_.emplace(bytes, std::move(*buffer));
    }
  };
  std::unique_lock lock(mutex_);
  auto spare = spares_.extract(bytes);
  const std::size_t next = ++allocated_;
  lock.unlock();
  return {
      new cl::Buffer(spare ? std::move(spare.mapped()) : allocate(bytes, number.value_or(next))),
      release};
}

cl::Buffer BufferPool::allocate(std::int64_t bytes, std::size_t number) const {
  // On a CPU, planes that all start at one offset in a page fight over the same few cache lines,
  // which halves the speed of a kernel that streams many. So each starts a little further on.
  const auto offset =
      static_cast<std::int64_t>(number % 32 * 3 * alignment_ % allocation::max_buffer_offset);
  const cl_buffer_region region{
      static_cast<std::size_t>(offset + bytes <= largest_bytes_ ? offset : 0),
      static_cast<std::size_t>(bytes)};
  cl::Buffer whole(context_, CL_MEM_READ_WRITE, region.origin + region.size);
  return region.origin == 0
             ? whole
             : whole.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

}  // namespace pinion::opencl
