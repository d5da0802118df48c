// The two implementations of Fourier transforms: VkFFT, and generated kernels for CPUs. They behave
// alike, except for the layout of a spectrum.
#pragma once

#include "opencl/routines/routine.hpp"

namespace pinion::opencl {

/// A transform, and the layout of its rows in memory.
struct FourierLayout : ir::Fourier {
  /// A pitch is the number of reals from the start of one row to the start of the next.
  std::int64_t input_pitch = 0;
  std::int64_t output_pitch = 0;

  std::int64_t rows() const { return batch * element_count(lengths) / lengths.back(); }
};

std::unique_ptr<Routine> make_vkfft(const FourierLayout& layout, const BuildContext& build_context);

/// Returns null unless the device uses the CPU schedule, and the lengths have no prime factor above
/// 7 and fit its cache.
std::unique_ptr<Routine> make_cpu_fourier(const FourierLayout& layout,
                                          const BuildContext& build_context);

}  // namespace pinion::opencl
