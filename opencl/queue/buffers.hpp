#pragma once

#include "allocation/batch.hpp"
#include "opencl/device/api.hpp"
#include "opencl/device/device.hpp"

namespace pinion::opencl {

/// The buffers of a plan, each allocated when a phase first needs it.
class Buffers {
 public:
  Buffers(const Plan& plan, const Device& device) : plan_(plan), device_(device), binding_(plan) {}

  /// Allocates a register's buffer, unless it exists. It may run while other registers are in use.
  void allocate(RegisterId id, const cl::Context& context, const cl::CommandQueue& queue);
  const cl::Buffer& operator[](RegisterId id) const { return buffers_[binding_[id]]; }
  /// Swaps the registers' buffers as the end of this phase requires.
  void rotate(PhaseId phase) { binding_.rotate(plan_.rotations[phase]); }
  void swap(const optimizer::Repeat& loop) { binding_.swap(loop); }

 private:
  const Plan& plan_;
  const Device& device_;
  std::vector<cl::Buffer> buffers_{plan_.buffer_bytes.size()};
  allocation::Binding binding_;
};

/// Fills a buffer with zeros, but no more than its first GiB.
void fill_with_zeros(const cl::CommandQueue& queue, const cl::Buffer& buffer, std::size_t bytes);

}  // namespace pinion::opencl
