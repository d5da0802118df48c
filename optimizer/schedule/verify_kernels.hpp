#pragma once

#include "core/ir/verify.hpp"
#include "optimizer/schedule/fuse.hpp"

namespace pinion::optimizer {

/// Checks the result of fusing a computation: each kernel's graph is well formed, its arguments are
/// like the nodes that they stand for, it reads only what is given or stored earlier, and every
/// root gets stored. Throws an Error otherwise.
void verify_kernels(const ir::Computation& computation, const std::vector<FusedKernel>& kernels,
                    const ir::Postconditions& promised);

}  // namespace pinion::optimizer
