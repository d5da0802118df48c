// From a computation to tiled kernels, by the cost model.
#pragma once

#include <optional>
#include <vector>

#include "optimizer/schedule/pass_log.hpp"

namespace pinion::optimizer {

struct Scheduled {
  /// After the passes. Its roots are distinct, and none is an input.
  ir::Computation computation;
  std::vector<FusedKernel> kernels;
  /// The cost model's estimate.
  double seconds = 0;
};

/// How far kernels may be fused.
enum class FusionLevel : std::uint8_t {
  none,
  pointwise,  ///< But never into or out of work that uses local memory.
  on_chip,    ///< Stencils too, as deeply as pays.
};

Scheduled schedule(const ir::Computation& computation, const Target& target, FusionLevel depth,
                   PassLog& log);

/// Fuses all stencils, and stores nothing but the roots. Nothing if that does not fit the device.
std::optional<Scheduled> schedule_in_one_pass(const ir::Computation& computation,
                                              const Target& target, PassLog& log);

}  // namespace pinion::optimizer
