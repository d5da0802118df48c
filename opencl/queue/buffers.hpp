#pragma once

#include "allocation/batch.hpp"
#include "opencl/queue/buffer_pool.hpp"

namespace pinion::opencl {

/// The buffers of a plan, each allocated when a phase first needs it.
class Buffers {
 public:
  explicit Buffers(const Plan& plan) : plan_(plan), binding_(plan) {}

  /// Allocates a register's buffer, unless it exists. It may run while other registers are in use.
  void allocate(RegisterId id, BufferPool& pool, const cl::CommandQueue& queue);
  const cl::Buffer& operator[](RegisterId id) const { return *shared(id); }
  const SharedBuffer& shared(RegisterId id) const { return buffers_[binding_[id]]; }
  std::int64_t bytes(RegisterId id) const { return plan_.buffer_bytes[binding_[id]]; }
  /// Gives a register another buffer of the same size, and returns the one that it had.
  SharedBuffer replace(RegisterId id, SharedBuffer buffer) {
    return std::exchange(buffers_[binding_[id]], std::move(buffer));
  }
  /// Swaps the registers' buffers as the end of this phase requires.
  void rotate(PhaseId phase) { binding_.rotate(plan_.rotations[phase]); }
  void swap(const optimizer::Repeat& loop) { binding_.swap(loop); }

 private:
  const Plan& plan_;
  std::vector<SharedBuffer> buffers_{plan_.buffer_bytes.size()};
  /// Only `allocate` uses this, since another thread may be replacing a buffer.
  std::vector<bool> is_allocated_ = std::vector<bool>(buffers_.size());
  allocation::Binding binding_;
};

/// Fills a buffer with zeros, but no more than its first GiB.
void fill_with_zeros(const cl::CommandQueue& queue, const cl::Buffer& buffer, std::size_t bytes);

}  // namespace pinion::opencl
