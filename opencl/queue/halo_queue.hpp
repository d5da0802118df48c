#pragma once

#include <set>

#include "opencl/queue/queues.hpp"
#include "opencl/queue/transfers.hpp"

namespace pinion::opencl {

/// Copies a slab's halos while its interior is computed. They are other rows of the same buffers.
/// On a GPU, even a copy within the device would hold up the compute queue.
class HaloQueue {
 public:
  HaloQueue(const cl::Context& context, const cl::Device& device, Queues& queues);

  /// It follows all that the compute queue has. The memory is used again once nobody else holds it.
  std::shared_ptr<PinnedMemory> download(const cl::Buffer& from, const cl_buffer_region& region);
  /// It follows what the compute queue had at `open_for_uploads`.
  void upload(const cl::Buffer& to, const cl_buffer_region& region, const std::byte* from);

  /// Before an interior is launched. Downloads go on beside it, unless it writes their buffers.
  void open_for_uploads(const std::vector<cl::Buffer>& written);
  bool is_open_for_uploads() const { return !before_interior_.empty(); }
  /// Before any other command on the compute queue, which then waits for the copies.
  void join();

  /// Ends a batch: `end` becomes an event that also follows its copies.
  void close(cl::Event& end);
  const cl::CommandQueue& queue() const { return queue_; }

 private:
  Events mark() const;
  std::shared_ptr<PinnedMemory> free_memory(std::size_t bytes);
  void note(const char* label, const cl::Event& copy);

  cl::Context context_;
  cl::CommandQueue mapping_queue_;
  std::vector<std::shared_ptr<PinnedMemory>> memory_;

  cl::CommandQueue compute_queue_;
  cl::CommandQueue queue_;
  EventTimer* timer_;
  Events before_interior_;
  Events before_downloads_;
  /// The latest copy, until the compute queue waits for it.
  Events loose_end_;
  std::set<cl_mem> being_read_;
  bool batch_has_copies_ = false;
};

}  // namespace pinion::opencl
