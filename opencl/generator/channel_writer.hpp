// Kernels that convert between a field's planes and its encoded, point-major form.
#pragma once

#include <string>

#include "optimizer/kernel/kernel_circuit.hpp"

namespace pinion::opencl {

/// A channel's kernel. Its arguments are the encoded buffer, each plane, and an int that is 0 for a
/// dry run.
struct ChannelKernel {
  /// Channels of the full width that need the same kernel get the same name.
  std::string name;
  std::string source;
  std::size_t group_size;
  std::size_t group_count;
};

/// `number` tells the channel from the others of its program.
ChannelKernel write_channel_kernel(const optimizer::Channel& channel, std::size_t number,
                                   const optimizer::Target& target);

}  // namespace pinion::opencl
