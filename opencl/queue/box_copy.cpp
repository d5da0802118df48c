#include "opencl/queue/box_copy.hpp"

namespace pinion::opencl {
namespace {

/// What one command of OpenCL copies: a box of three axes, of which the first counts bytes.
struct Rectangle {
  cl::array<cl::size_type, 3> origin;
  cl::array<cl::size_type, 3> counts;
  std::size_t row_pitch;
  std::size_t slice_pitch;

  bool is_contiguous() const { return counts[1] * counts[2] == 1; }
  std::size_t offset() const { return origin[0] + origin[1] * row_pitch + origin[2] * slice_pitch; }
};

/// Calls `copy(rectangle, offset in host memory)` for as few rectangles as make up the box.
template <class Copy>
void for_each_rectangle(const BufferBox& part, const Copy& copy) {
  struct Axis {
    std::size_t length;
    std::size_t first;
    std::size_t count;
  };
  const auto each = static_cast<std::size_t>(part.element_bytes);
  // The fastest axis comes first, and an axis that the box spans is joined with the next.
  std::vector<Axis> axes{{each, 0, each}};
  for (std::size_t axis = part.stored.size(); axis-- > 0;) {
    if (axes.back().count != axes.back().length) axes.push_back({1, 0, 1});
    const std::size_t unit = axes.back().length;
    axes.back() = {unit * part.stored[axis], unit * part.box.first[axis],
                   unit * part.box.counts[axis]};
  }
  axes.resize(std::max<std::size_t>(axes.size(), 3), {1, 0, 1});
  Rectangle rectangle{{axes[0].first, axes[1].first, 0},
                      {axes[0].count, axes[1].count, axes[2].count},
                      axes[0].length,
                      axes[0].length * axes[1].length};
  const std::size_t bytes = axes[0].count * axes[1].count * axes[2].count;
  for (std::size_t number = 0; number * bytes < part.bytes(); ++number) {
    rectangle.origin[2] = axes[2].first;
    std::size_t stride = axes[2].length;
    for (std::size_t axis = 3, rest = number; axis < axes.size(); rest /= axes[axis++].count) {
      rectangle.origin[2] += (axes[axis].first + rest % axes[axis].count) * stride;
      stride *= axes[axis].length;
    }
    copy(rectangle, number * bytes);
  }
}

}  // namespace

void enqueue_read(const cl::CommandQueue& queue, const BufferBox& from, std::byte* to,
                  const std::vector<cl::Event>* after, cl::Event* done) {
  for_each_rectangle(from, [&](const Rectangle& one, std::size_t on_host) {
    if (one.is_contiguous()) {
      queue.enqueueReadBuffer(from.buffer, CL_FALSE, one.offset(), one.counts[0], to + on_host,
                              after, done);
    } else {
      queue.enqueueReadBufferRect(from.buffer, CL_FALSE, one.origin, {}, one.counts, one.row_pitch,
                                  one.slice_pitch, 0, 0, to + on_host, after, done);
    }
  });
}

void enqueue_write(const cl::CommandQueue& queue, const BufferBox& to, const std::byte* from,
                   const std::vector<cl::Event>* after, cl::Event* done) {
  for_each_rectangle(to, [&](const Rectangle& one, std::size_t on_host) {
    if (one.is_contiguous()) {
      queue.enqueueWriteBuffer(to.buffer, CL_FALSE, one.offset(), one.counts[0], from + on_host,
                               after, done);
    } else {
      queue.enqueueWriteBufferRect(to.buffer, CL_FALSE, one.origin, {}, one.counts, one.row_pitch,
                                   one.slice_pitch, 0, 0, from + on_host, after, done);
    }
  });
}

}  // namespace pinion::opencl
