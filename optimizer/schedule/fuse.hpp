#pragma once

#include <vector>

#include "core/ir/rewrite.hpp"
#include "optimizer/kernel/kernel.hpp"
#include "optimizer/kernel/target.hpp"

namespace pinion::optimizer {

/// A kernel, with the nodes of the whole computation that its arguments hold.
struct FusedKernel {
  Kernel kernel;
  ir::NodeIds reads;
  ir::NodeIds writes;
  /// Whether this is a call. If so, `kernel` is empty, and `writes` has those of the call's results
  /// that are needed.
  bool is_call = false;
};

/// How much `fuse` may put into one kernel.
struct Fusion {
  bool enabled = true;
  /// How far, in cells, a chain of stencils within one kernel may reach. 0 keeps none on chip.
  std::int64_t max_reach = 0;
};

/// Divides a computation into kernels, in an order in which they can run. Its roots must be
/// distinct. The kernels have no tiles yet.
std::vector<FusedKernel> fuse(const ir::Computation& computation, const Target& target,
                              const Fusion& fusion);

}  // namespace pinion::optimizer
