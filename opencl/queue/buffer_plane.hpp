#pragma once

#include "core/fields/stored_plane.hpp"
#include "opencl/device/api.hpp"
#include "optimizer/kernel/target.hpp"

namespace pinion::opencl {

/// A plane of a `StoredArray` in a buffer of its own, with the rows of a register.
class BufferPlane final : public detail::StoredPlane {
 public:
  /// Enqueues the copy of `source` on `queue`. Once that has ended, `read` can use `idle_queue`.
  BufferPlane(const cl::Buffer& source, const Shape& shape, const optimizer::Target& target,
              const cl::CommandQueue& queue, cl::CommandQueue idle_queue);

  void read(std::byte* into) const override;
  /// Enqueues a copy into a register's buffer. Returns false, and does nothing, if that is in
  /// another context or has other rows.
  bool copy_to(const cl::Buffer& destination, const optimizer::Target& target,
               const cl::CommandQueue& queue) const;

 private:
  optimizer::Target target_;
  cl::Context context_;
  cl::Buffer buffer_;
  cl::CommandQueue idle_queue_;
};

/// Enqueues a copy of unpadded rows from the host's memory into a register's buffer.
void write_rows(const cl::CommandQueue& queue, const cl::Buffer& destination, const Shape& shape,
                const optimizer::Target& target, const std::byte* values);

}  // namespace pinion::opencl
