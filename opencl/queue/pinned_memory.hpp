#pragma once

#include <cstddef>

#include "opencl/device/api.hpp"

namespace pinion::opencl {

/// Host memory that a device can reach directly. With other memory, enqueuing a copy may block.
class PinnedMemory {
 public:
  /// `queue` must otherwise be idle, because mapping the memory waits for it.
  PinnedMemory(const cl::Context& context, cl::CommandQueue queue, std::size_t size);
  ~PinnedMemory();
  PinnedMemory(const PinnedMemory&) = delete;
  PinnedMemory& operator=(const PinnedMemory&) = delete;

  std::byte* data() const { return data_; }
  std::size_t size() const { return size_; }

 private:
  cl::CommandQueue queue_;
  std::size_t size_;
  cl::Buffer buffer_;
  std::byte* data_;
};

}  // namespace pinion::opencl
