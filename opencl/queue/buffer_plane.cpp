#include "opencl/queue/buffer_plane.hpp"

#include <array>

namespace pinion::opencl {
namespace {

/// The rows of a plane, as OpenCL's rectangular copies take them.
struct RowLayout {
  static constexpr std::array<std::size_t, 3> origin{};

  RowLayout(const Shape& shape, const optimizer::Target& target)
      : bytes(element_count(shape) * target.real_bytes()),
        row(shape.size() < 2 ? bytes : shape.back() * target.real_bytes()),
        pitch(shape.size() < 2 ? bytes : target.padded(shape).back() * target.real_bytes()) {}

  std::array<std::size_t, 3> region() const { return {row, bytes / row, 1}; }

  std::size_t bytes;
  std::size_t row;
  std::size_t pitch;
};

}  // namespace

BufferPlane::BufferPlane(const cl::Buffer& source, const Shape& shape,
                         const optimizer::Target& target, const cl::CommandQueue& queue,
                         cl::CommandQueue idle_queue)
    : StoredPlane(shape, target.precision),
      target_(target),
      context_(queue.getInfo<CL_QUEUE_CONTEXT>()),
      buffer_(context_, CL_MEM_READ_WRITE, target.buffer_bytes(shape)),
      idle_queue_(std::move(idle_queue)) {
  queue.enqueueCopyBuffer(source, buffer_, 0, 0, target.buffer_bytes(shape));
}

void BufferPlane::read(std::byte* into) const {
  const RowLayout rows(shape(), target_);
  attempt("reading a stored array", [&] {
    if (rows.row == rows.pitch) {
      idle_queue_.enqueueReadBuffer(buffer_, CL_TRUE, 0, rows.bytes, into);
    } else {
      idle_queue_.enqueueReadBufferRect(buffer_, CL_TRUE, RowLayout::origin, RowLayout::origin,
                                        rows.region(), rows.pitch, 0, rows.row, 0, into);
    }
  });
}

bool BufferPlane::copy_to(const cl::Buffer& destination, const optimizer::Target& target,
                          const cl::CommandQueue& queue) const {
  if (queue.getInfo<CL_QUEUE_CONTEXT>()() != context_() || target.precision != precision() ||
      target.padded(shape()) != target_.padded(shape()))
    return false;
  queue.enqueueCopyBuffer(buffer_, destination, 0, 0, target.buffer_bytes(shape()));
  return true;
}

void write_rows(const cl::CommandQueue& queue, const cl::Buffer& destination, const Shape& shape,
                const optimizer::Target& target, const std::byte* values) {
  const RowLayout rows(shape, target);
  if (rows.row == rows.pitch) {
    queue.enqueueWriteBuffer(destination, CL_FALSE, 0, rows.bytes, values);
  } else {
    queue.enqueueWriteBufferRect(destination, CL_FALSE, RowLayout::origin, RowLayout::origin,
                                 rows.region(), rows.pitch, 0, rows.row, 0, values);
  }
}

}  // namespace pinion::opencl
