// The two sources of Fourier transforms. They agree on all but the layout of a spectrum.
#pragma once

#include "opencl/routines/routine.hpp"

namespace pinion::opencl {

/// A transform, and how its rows lie in memory.
struct FourierLayout : ir::Fourier {
  /// The reals from one row to the next.
  std::int64_t input_pitch = 0;
  std::int64_t output_pitch = 0;

  std::int64_t rows() const { return batch * element_count(lengths) / lengths.back(); }
};

std::unique_ptr<Routine> make_vkfft(const FourierLayout& layout, const BuildContext& build_context);

/// Null unless the device takes the CPU schedule, and the lengths are smooth and fit its cache.
std::unique_ptr<Routine> make_cpu_fourier(const FourierLayout& layout,
                                          const BuildContext& build_context);

}  // namespace pinion::opencl
