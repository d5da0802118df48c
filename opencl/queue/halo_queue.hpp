#pragma once

#include <set>

#include "opencl/queue/box_copy.hpp"
#include "opencl/queue/queues.hpp"

namespace pinion::opencl {

/// A separate queue that copies a slab's halos while its interior is computed. The halos are other
/// cells of the same buffers. On a GPU, even a copy within the device would hold up the compute
/// queue.
class HaloQueue {
 public:
  HaloQueue(const cl::Context& context, const cl::Device& device, Queues& queues);

  /// Downloads a box after all work already on the compute queue.
  void download(const BufferBox& from, std::byte* to);
  /// Uploads a box after the work that was on the compute queue at `open_for_uploads`.
  void upload(const BufferBox& to, const std::byte* from);

  /// Call this before launching an interior that writes `written`. Downloads continue during the
  /// launch, unless it writes the buffers that they read.
  void open_for_uploads(const std::vector<cl::Buffer>& written);
  bool is_open_for_uploads() const { return !before_interior_.empty(); }
  /// Makes the compute queue wait for the copies. Call this before any command but an interior.
  void join();

  /// Ends a batch, and replaces `end` with an event that also waits for the batch's copies.
  void close(cl::Event& end);
  const cl::CommandQueue& queue() const { return queue_; }

 private:
  Events enqueue_marker() const;
  void record_copy(const char* label, const cl::Event& copy);

  cl::CommandQueue compute_queue_;
  cl::CommandQueue queue_;
  EventTimer* timer_;
  Events before_interior_;
  Events before_downloads_;
  /// The event of the latest copy, until the compute queue is made to wait for it.
  Events unawaited_copy_;
  std::set<cl_mem> being_read_;
  bool batch_has_copies_ = false;
};

}  // namespace pinion::opencl
