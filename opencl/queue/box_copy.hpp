// Copies a box of a buffer to or from host memory, in which it lies in C order without padding.
#pragma once

#include "core/fields/box.hpp"
#include "opencl/device/api.hpp"

namespace pinion::opencl {

struct BufferBox {
  cl::Buffer buffer;
  /// The shape of the whole buffer, with its padding.
  Shape stored;
  Box box;
  std::int64_t element_bytes;

  std::size_t bytes() const { return element_count(box.counts) * element_bytes; }
};

// The copy starts after the events `after`, if given, and `done` is set to its last event.
void enqueue_read(const cl::CommandQueue& queue, const BufferBox& from, std::byte* to,
                  const std::vector<cl::Event>* after = nullptr, cl::Event* done = nullptr);
void enqueue_write(const cl::CommandQueue& queue, const BufferBox& to, const std::byte* from,
                   const std::vector<cl::Event>* after = nullptr, cl::Event* done = nullptr);

}  // namespace pinion::opencl
