// Builds the shards of a plan. A shard is the part of the plan that one member runs.
#pragma once

#include "allocation/latches.hpp"
#include "allocation/partition/layout.hpp"

namespace pinion::allocation {

/// Returns a plan for each member. It has the registers and phases of the whole circuit, but no
/// fields and no channels.
std::vector<Plan> make_shards(const Plan& whole, const Members& members, const Layout& layout,
                              const LatchAllocator& allocator);

}  // namespace pinion::allocation
