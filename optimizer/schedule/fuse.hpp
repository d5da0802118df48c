#pragma once

#include <vector>

#include "core/ir/rewrite.hpp"
#include "optimizer/kernel/kernel.hpp"
#include "optimizer/kernel/target.hpp"
#include "optimizer/schedule/sync_levels.hpp"

namespace pinion::optimizer {

struct ScheduledLoop;

/// A kernel, with the nodes of the whole computation that its arguments hold.
struct FusedKernel {
  Kernel kernel;
  ir::NodeIds reads;
  ir::NodeIds writes;
  /// Whether this is a call. If so, `kernel` is empty, and `writes` has those of the call's results
  /// that are needed.
  bool is_call = false;
  /// The chain that the kernel is a part of.
  std::size_t chain = 0;
  /// The cost model's estimate, once the kernel has a tile.
  double seconds = 0;
  /// For a call that is a loop, the kernels of its body.
  std::shared_ptr<const ScheduledLoop> loop{};
};

/// Divides a computation into kernels, in an order in which they can run. Its roots must be
/// distinct, and `levels` must come from `cut_chains`. Unless `merges`, each operation that takes
/// any work ends a kernel. The kernels have no tiles yet.
std::vector<FusedKernel> fuse(const ir::Computation& computation, const Target& target,
                              SyncLevels levels, bool merges);

/// Makes one kernel of all that lies between CPU kernels, since the interpreter has no limits.
std::vector<FusedKernel> cut_at_host_calls(const ir::Computation& computation);

}  // namespace pinion::optimizer
