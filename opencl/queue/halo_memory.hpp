#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "core/support/shared_bytes.hpp"
#include "opencl/queue/pinned_memory.hpp"

namespace pinion::opencl {

/// The pinned memory in which halos leave a device and arrive at it. Pinning is slow, so memory
/// that has lost its last owner is given out again. Any thread may call it.
class HaloMemory : public std::enable_shared_from_this<HaloMemory> {
 public:
  HaloMemory(cl::Context context, const cl::Device& device)
      : context_(std::move(context)), mapping_queue_(context_, device) {}

  SharedBytes take(std::size_t bytes);

 private:
  void put_back(std::unique_ptr<PinnedMemory> memory);

  cl::Context context_;
  cl::CommandQueue mapping_queue_;
  std::mutex mutex_;
  std::multimap<std::size_t, std::unique_ptr<PinnedMemory>> spares_;
  std::size_t spare_bytes_ = 0;
};

}  // namespace pinion::opencl
