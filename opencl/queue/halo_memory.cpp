#include "opencl/queue/halo_memory.hpp"

namespace pinion::opencl {

SharedBytes HaloMemory::take(std::size_t bytes) {
  std::unique_lock lock(mutex_);
  auto spare = spares_.extract(bytes);
  if (spare) spare_bytes_ -= bytes;
  lock.unlock();
  const std::shared_ptr<PinnedMemory> memory(
      spare ? spare.mapped().release() : new PinnedMemory(context_, mapping_queue_, bytes),
      [self = shared_from_this()](PinnedMemory* unused) {
        self->put_back(std::unique_ptr<PinnedMemory>(unused));
      });
  return {{memory, memory->data()}, bytes};
}

void HaloMemory::put_back(std::unique_ptr<PinnedMemory> memory) {
  // A gathered plane passes through here too, and may be needed only once.
  constexpr std::size_t max_spare_bytes = 512 << 20;
  const std::size_t bytes = memory->size();
  const std::scoped_lock lock(mutex_);
  if (spare_bytes_ + bytes > max_spare_bytes) return;
  spare_bytes_ += bytes;
  spares_.emplace(bytes, std::move(memory));
}

}  // namespace pinion::opencl
