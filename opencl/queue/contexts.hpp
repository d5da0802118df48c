#pragma once

#include "opencl/queue/buffer_pool.hpp"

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

 private:
  std::shared_ptr<Contexts> parent_;
  std::mutex mutex_;
  std::map<cl_device_id, std::shared_ptr<BufferPool>> all_;
};

}  // namespace pinion::opencl
