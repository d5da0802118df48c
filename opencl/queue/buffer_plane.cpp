#include "opencl/queue/buffer_plane.hpp"

#include <array>

namespace pinion::opencl {
namespace {

/// The rows of a plane, as OpenCL's rectangular copies take them.
struct RowLayout {
  static constexpr std::array<std::size_t, 3> origin{};

  RowLayout(const Shape& shape, std::int64_t element_bytes, const optimizer::Target& target)
      : bytes(element_count(shape) * element_bytes),
        row(shape.size() < 2 ? bytes : shape.back() * element_bytes),
        pitch(shape.size() < 2 ? bytes : target.padded(shape).back() * element_bytes) {}

  std::array<std::size_t, 3> region() const { return {row, bytes / row, 1}; }

  std::size_t bytes;
  std::size_t row;
  std::size_t pitch;
};

}  // namespace

BufferPlane::BufferPlane(SharedBuffer buffer, const Shape& shape, const NumberFormat& format,
                         const optimizer::Target& target, cl::CommandQueue idle_queue)
    : StoredPlane(shape, target.precision),
      format_(format),
      target_(target),
      buffer_(std::move(buffer)),
      idle_queue_(std::move(idle_queue)) {}

void BufferPlane::read(std::byte* into) const {
  const RowLayout rows(shape(), target_.element_bytes(format_), target_);
  std::vector<std::byte> codes(format_.is_narrow() ? rows.bytes : 0);
  std::byte* const elements = format_.is_narrow() ? codes.data() : into;
  attempt("reading a stored array", [&] {
    if (rows.row == rows.pitch) {
      idle_queue_.enqueueReadBuffer(*buffer_, CL_TRUE, 0, rows.bytes, elements);
    } else {
      idle_queue_.enqueueReadBufferRect(*buffer_, CL_TRUE, RowLayout::origin, RowLayout::origin,
                                        rows.region(), rows.pitch, 0, rows.row, 0, elements);
    }
  });
  if (format_.is_narrow()) decode(codes, format_, precision(), into);
}

SharedBuffer BufferPlane::buffer_for(const cl::Context& context, const NumberFormat& format,
                                     const optimizer::Target& target) const {
  const bool suits = buffer_->getInfo<CL_MEM_CONTEXT>()() == context() &&
                     target.precision == precision() && format == format_ &&
                     target.padded(shape()) == target_.padded(shape()) &&
                     target.buffer_bytes(shape()) == target_.buffer_bytes(shape());
  return suits ? buffer_ : nullptr;
}

void write_rows(const cl::CommandQueue& queue, const cl::Buffer& destination, const Shape& shape,
                const optimizer::Target& target, const std::byte* values) {
  const RowLayout rows(shape, target.real_bytes(), target);
  if (rows.row == rows.pitch) {
    queue.enqueueWriteBuffer(destination, CL_FALSE, 0, rows.bytes, values);
  } else {
    queue.enqueueWriteBufferRect(destination, CL_FALSE, RowLayout::origin, RowLayout::origin,
                                 rows.region(), rows.pitch, 0, rows.row, 0, values);
  }
}

}  // namespace pinion::opencl
