#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <pinion/array.hpp>
#include <vector>

#include "allocation/batch.hpp"
#include "opencl/queue/box_copy.hpp"
#include "opencl/queue/buffer_pool.hpp"
#include "opencl/queue/pinned_memory.hpp"
#include "opencl/queue/resident_launcher.hpp"
#include "optimizer/kernel/target.hpp"

namespace pinion::opencl {

/// A register's buffer, with the format of its elements.
struct FormattedBuffer {
  const cl::Buffer& buffer;
  NumberFormat format;
};

/// The uploads and downloads of one batch. The host rounds what it uploads, and widens what it
/// downloads. Small planes are collected in a staging buffer on the device, which is downloaded in
/// one copy. After `collect`, a later batch can reuse the object.
class Transfers {
 public:
  Transfers(const cl::Context& context, const cl::Device& device, cl::CommandQueue queue,
            const optimizer::Target& target);

  void upload(const FormattedBuffer& to, const Array& values, std::int64_t first_row = 0);
  /// Uploads `values` into the box at `origin` of a buffer that has this shape.
  void upload(const FormattedBuffer& to, const Shape& shape, const Shape& origin,
              const Array& values);
  void upload(const FormattedBuffer& to, const std::shared_ptr<const detail::StoredPlane>& plane);
  /// Makes a buffer a stored plane of the batch's result.
  void keep(SharedBuffer buffer, const Shape& shape, const NumberFormat& format);
  /// Stays an owner of a buffer until the batch has ended.
  void hold(SharedBuffer buffer) { held_.push_back(std::move(buffer)); }
  /// Downloads as many rows as `shape` has, starting at `first_row`.
  void download(const FormattedBuffer& from, const Shape& shape, std::int64_t first_row = 0);
  /// Downloads a box of a buffer that has this shape.
  void download(const FormattedBuffer& from, const Shape& shape, const Box& box);
  BufferBox box_of(const FormattedBuffer& buffer, const Shape& shape, Box box) const {
    return {buffer.buffer, target_.padded(shape), std::move(box),
            target_.element_bytes(buffer.format)};
  }
  /// Makes the memory into which a halo is being downloaded a part of the batch's result.
  void add_sent(SharedBytes bytes) { sent_.push_back(std::move(bytes)); }
  /// Stays an owner of the memory from which a halo is being uploaded, until the batch has ended.
  void add_received(SharedBytes bytes) { received_.push_back(std::move(bytes)); }
  /// Returns whether a plane of this shape is small enough for a staging buffer.
  bool suits_staging(const Shape& shape, const NumberFormat& format) const;
  /// Returns a part of a staging buffer for a kernel to write. It is downloaded with the rest.
  cl::Buffer reserve(const Shape& shape, const NumberFormat& format);
  /// Returns room in a staging buffer for `count` samples that lie `stride` bytes apart. Each has
  /// planes of these shapes, at these offsets.
  BufferOffset reserve(std::int64_t count, std::int64_t stride, const std::vector<Shape>& shapes,
                       const std::vector<std::int64_t>& offsets);

  /// Enqueues the download of the staging buffers. Returns an event that follows all work on the
  /// queue.
  cl::Event close();
  /// Returns the batch's downloads and sends. The batch must have ended.
  BatchResult collect();

 private:
  struct Download {
    const std::byte* data;
    Shape shape;
    NumberFormat format{};
    bool is_padded = true;
  };

  struct Staging {
    cl::Buffer on_device;
    PinnedMemory on_host;
    std::size_t used = 0;
    /// Sub-buffers by their offsets and sizes, kept because making one takes time.
    std::map<std::pair<std::size_t, std::size_t>, cl::Buffer> parts{};

    Staging(const cl::Context& context, const cl::CommandQueue& mapping_queue, std::size_t bytes)
        : on_device(context, CL_MEM_READ_WRITE, bytes), on_host(context, mapping_queue, bytes) {}
  };

  Staging& staging() { return stagings_[current_staging_]; }
  std::size_t bytes_of(const Shape& shape, const NumberFormat& format) const {
    return static_cast<std::size_t>(target_.buffer_bytes(shape, format));
  }
  /// Returns the byte range that some rows occupy in a buffer.
  cl_buffer_region region_of(const Shape& shape, const NumberFormat& format,
                             std::int64_t first_row) const;
  /// Takes bytes of the current staging buffer, after moving on to the next if they do not fit.
  std::size_t allocate_staging(std::size_t bytes);
  /// Takes room for a plane in the current staging buffer, and notes it as a download.
  std::size_t stage(const Shape& shape, const NumberFormat& format);
  std::byte* allocate_pinned(std::size_t bytes);
  /// Copies a plane's elements into pinned memory, with rows padded as they are on the device.
  const std::byte* pinned_copy(const Shape& shape, const NumberFormat& format,
                               const std::byte* elements);
  /// Copies the elements of a download, without the padding of their rows.
  void unpad(const Download& download, std::byte* into) const;

  cl::Context context_;
  cl::CommandQueue queue_;
  cl::CommandQueue mapping_queue_;
  optimizer::Target target_;
  std::size_t alignment_;

  std::deque<Staging> stagings_;
  std::size_t current_staging_ = 0;

  /// Blocks of pinned memory, which `allocate_pinned` fills one after another.
  std::vector<std::unique_ptr<PinnedMemory>> blocks_;
  std::size_t current_block_ = 0;
  std::size_t block_used_ = 0;
  std::vector<Download> downloads_;
  std::vector<SharedBytes> sent_;
  std::vector<SharedBytes> received_;
  /// Keeps alive the stored planes that this batch copies from.
  detail::StoredPlanes sources_;
  detail::StoredPlanes kept_;
  std::vector<SharedBuffer> held_;
};

}  // namespace pinion::opencl
