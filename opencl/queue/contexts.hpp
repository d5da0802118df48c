#pragma once

#include "opencl/queue/buffer_pool.hpp"
#include "opencl/queue/halo_memory.hpp"

namespace pinion::opencl {

/// Holds one context for each device, with the pool of its buffers. Any thread may call it.
class Contexts {
 public:
  Contexts() = default;
  /// Has the contexts of `parent`, but pools of its own, which keep spare buffers.
  explicit Contexts(std::shared_ptr<Contexts> parent) : parent_(std::move(parent)) {}

  std::shared_ptr<BufferPool> of(const Device& device) {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<BufferPool>& pool = all_[device.handle->device()];
    if (!pool)
      pool = std::make_shared<BufferPool>(
          parent_ ? parent_->of(device)->context() : cl::Context(device.handle->device), device,
          parent_ != nullptr);
    return pool;
  }

  std::shared_ptr<HaloMemory> halo_memory_of(const Device& device) {
    const cl::Context context = of(device)->context();
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<HaloMemory>& memory = halo_memory_[device.handle->device()];
    if (!memory) memory = std::make_shared<HaloMemory>(context, device.handle->device);
    return memory;
  }

 private:
  std::shared_ptr<Contexts> parent_;
  std::mutex mutex_;
  std::map<cl_device_id, std::shared_ptr<BufferPool>> all_;
  std::map<cl_device_id, std::shared_ptr<HaloMemory>> halo_memory_;
};

}  // namespace pinion::opencl
