// Choosing among the ways to fuse and tile a computation, by the cost model.
#pragma once

#include <optional>

#include "optimizer/kernel/kernel_circuit.hpp"
#include "optimizer/schedule/fuse.hpp"

namespace pinion::optimizer {

/// How far kernels may be fused.
enum class FusionLevel : std::uint8_t {
  none,
  pointwise,  ///< Fuses nothing into or out of work that uses local memory.
  on_chip,    ///< Fuses stencils too, as deeply as the cost model advises.
};

/// Tiled kernels, in an order in which they can run.
struct KernelSequence {
  std::vector<FusedKernel> kernels{};
  /// The cost model's estimate for all of them.
  double seconds = 0;
  std::vector<ResidentKernel> resident_kernels{};
};

inline bool is_one_resident_kernel(const KernelSequence& sequence) {
  return !sequence.resident_kernels.empty() &&
         sequence.resident_kernels[0].tasks == sequence.kernels.size();
}

/// Returns the fastest kernels for a computation whose roots are distinct.
KernelSequence schedule(const ir::Computation& computation, const Target& target,
                        FusionLevel level);

/// Returns kernels that keep every stencil on chip and store nothing large but roots and sinks, or
/// nothing if they do not fit the device.
std::optional<KernelSequence> schedule_in_one_pass(const ir::Computation& computation,
                                                   const Target& target);

/// Gives each kernel its best tile on another target.
KernelSequence retiled(KernelSequence sequence, const Target& target);

}  // namespace pinion::optimizer
