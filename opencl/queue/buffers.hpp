#pragma once

#include "allocation/batch.hpp"
#include "opencl/device/api.hpp"

namespace pinion::opencl {

/// The buffers of a plan, each allocated when a phase first needs it.
class Buffers {
 public:
  Buffers(const Plan& plan, const Device& device) : plan_(plan), device_(device), binding_(plan) {}

  /// It may overlap the use of other registers.
  void allocate(RegisterId id, const cl::Context& context, const cl::CommandQueue& queue);
  const cl::Buffer& operator[](RegisterId id) const { return buffers_[binding_[id]]; }
  /// Registers trade buffers, as they do when a phase ends.
  void rotate(PhaseId phase) { binding_.rotate(plan_.rotations[phase]); }

 private:
  const Plan& plan_;
  const Device& device_;
  std::vector<cl::Buffer> buffers_{plan_.buffer_bytes.size()};
  allocation::Binding binding_;
};

/// Its first GiB, at most.
void fill_with_zeros(const cl::CommandQueue& queue, const cl::Buffer& buffer, std::size_t bytes);

}  // namespace pinion::opencl
