#pragma once

#include "core/fields/stored_plane.hpp"
#include "opencl/queue/buffer_pool.hpp"
#include "optimizer/kernel/target.hpp"

namespace pinion::opencl {

/// A plane of a `StoredArray` in a buffer with the rows of a register.
class BufferPlane final : public detail::StoredPlane {
 public:
  /// Once the work that fills the buffer has ended, `read` can use `idle_queue`.
  BufferPlane(SharedBuffer buffer, const Shape& shape, const NumberFormat& format,
              const optimizer::Target& target, cl::CommandQueue idle_queue);

  std::int64_t device_bytes() const override { return target_.buffer_bytes(shape(), format_); }
  void read(std::byte* into) const override;
  /// Returns the buffer, or null if a register with this context, format and target cannot have it.
  SharedBuffer buffer_for(const cl::Context& context, const NumberFormat& format,
                          const optimizer::Target& target) const;

 private:
  NumberFormat format_;
  optimizer::Target target_;
  SharedBuffer buffer_;
  cl::CommandQueue idle_queue_;
};

/// Enqueues a copy of unpadded rows from the host's memory into a register's buffer.
void write_rows(const cl::CommandQueue& queue, const cl::Buffer& destination, const Shape& shape,
                const optimizer::Target& target, const std::byte* values);

}  // namespace pinion::opencl
