#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <pinion/array.hpp>
#include <vector>

#include "opencl/api.hpp"
#include "optimizer/target.hpp"

namespace pinion::opencl {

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

  void upload(const cl::Buffer& to, const Array& values);
  /// Into a box of a plane of this shape.
  void upload(const cl::Buffer& to, const Shape& shape, const Shape& origin, const Array& values);
  void download(const cl::Buffer& from, const Shape& shape);
  /// Whether the tray can take these planes.
  bool has_room_for(std::size_t planes, const Shape& shape) const;
  /// A part of the tray for a kernel to write, which is then downloaded with the rest.
  cl::Buffer reserve(const Shape& shape);

  /// Enqueues the copy of the tray. The event follows all that the queue has.
  cl::Event close();
  /// Once the batch has ended: the downloads, in order.
  std::vector<Array> collect();

 private:
  struct Download {
    const std::byte* data;
    Shape shape;
  };

  std::size_t bytes_of(const Shape& shape) const {
    return static_cast<std::size_t>(target_.buffer_bytes(shape));
  }
  std::size_t take_from_tray(const Shape& shape);
  std::byte* staging(std::size_t bytes);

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
};

}  // namespace pinion::opencl
