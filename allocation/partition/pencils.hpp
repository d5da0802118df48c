// Decides whether slabs are cut along the second axis too.
#pragma once

#include <pinion/config.hpp>

#include "allocation/partition/slabs.hpp"

namespace pinion::allocation {

/// Returns the `pencils_per_slab` that leaves the busiest member the least to compute and receive.
/// For `Partition::pencils` it is above 1 if there are several members. For `automatic` it is 1
/// unless slabs are thin, and pencils clearly better.
std::size_t choose_pencils_per_slab(const optimizer::KernelCircuit& circuit, const Members& members,
                                    GridCut cut, Partition wanted);

}  // namespace pinion::allocation
