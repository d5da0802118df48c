// Joins runs of small kernels into resident kernels, whose work-groups wait for each other between
// them. That takes less time than a launch.
#pragma once

#include "optimizer/schedule/schedule.hpp"

namespace pinion::optimizer {

/// Whether one resident kernel can have so much code, and so many arguments.
bool fits_resident_kernel(std::size_t operations, std::int64_t planes, const Target& target);

/// Fills in the sequence's resident kernels, gives their parts other tiles, and corrects the
/// estimate. With `repeats`, a resident kernel that is the whole sequence will run many times in a
/// launch.
void keep_resident(KernelSequence& sequence, const Target& target, bool repeats);

/// Cuts a computation into the kernels that are best if only barriers come between them. Their
/// tiles and times are still those for launching them.
KernelSequence schedule_for_residency(const ir::Computation& computation, const Target& target);

}  // namespace pinion::optimizer
