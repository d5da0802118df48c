#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <pinion/array.hpp>
#include <vector>

#include "allocation/batch.hpp"
#include "opencl/device/api.hpp"
#include "optimizer/kernel/target.hpp"

namespace pinion::opencl {

class HaloQueue;

/// Host memory that a device can reach directly. With any other, an enqueued copy may block.
class PinnedMemory {
 public:
  /// `queue` must be otherwise idle: mapping waits for it.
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

/// The uploads and downloads of one batch. Small planes collect in a tray on the device, which
/// comes back in one copy. A later batch can use it again.
class Transfers {
 public:
  Transfers(const cl::Context& context, const cl::Device& device, cl::CommandQueue queue,
            const optimizer::Target& target);

  void upload(const cl::Buffer& to, const Array& values, std::int64_t first_row = 0);
  /// Into a box of a plane of this shape.
  void upload(const cl::Buffer& to, const Shape& shape, const Shape& origin, const Array& values);
  /// As many rows as the shape has.
  void download(const cl::Buffer& from, const Shape& shape, std::int64_t first_row = 0);
  // The same for rows between devices. They go by `halos`, unless that is null.
  void send(const cl::Buffer& from, const Shape& shape, std::int64_t first_row, HaloQueue* halos);
  void receive(const cl::Buffer& to, const Shape& shape, std::int64_t first_row,
               const RowBytes& bytes, HaloQueue* halos);
  /// Whether rows of this shape are worth a queue of their own, and have no padding on any device.
  bool suits_halo_queue(const Shape& shape) const;
  /// Whether the tray can take these planes.
  bool has_room_for(std::size_t planes, const Shape& shape) const;
  /// A part of the tray for a kernel to write, which is then downloaded with the rest.
  cl::Buffer reserve(const Shape& shape);

  /// Enqueues the copy of the tray. The event follows all that the queue has.
  cl::Event close();
  /// Once the batch has ended: its downloads and sends.
  BatchResult collect();

 private:
  struct Download {
    const std::byte* data;
    Shape shape;
    bool is_sent = false;
    /// If so, it is handed on where it lies.
    std::shared_ptr<PinnedMemory> loan{};
  };

  std::size_t bytes_of(const Shape& shape) const {
    return static_cast<std::size_t>(target_.buffer_bytes(shape));
  }
  /// Where rows lie in a buffer.
  cl_buffer_region region_of(const Shape& shape, std::int64_t first_row) const;
  std::size_t take_from_tray(const Shape& shape);
  std::byte* staging(std::size_t bytes);
  const std::byte* staged(const Shape& shape, const std::byte* values);

  cl::Context context_;
  cl::CommandQueue queue_;
  cl::CommandQueue mapping_queue_;
  optimizer::Target target_;
  std::size_t alignment_;

  cl::Buffer tray_;
  PinnedMemory tray_on_host_;
  std::size_t tray_used_ = 0;
  std::map<std::pair<std::size_t, std::size_t>, cl::Buffer> tray_parts_;

  /// Filled one after another.
  std::vector<std::unique_ptr<PinnedMemory>> blocks_;
  std::size_t current_block_ = 0;
  std::size_t block_used_ = 0;
  std::vector<Download> downloads_;
  /// The memory of other devices that this one reads.
  std::vector<RowBytes> borrowed_;
};

}  // namespace pinion::opencl
