// One circuit over several devices.
#pragma once

#include <pinion/config.hpp>

#include "allocation/latches.hpp"
#include "allocation/partition/layout.hpp"

namespace pinion::allocation {

struct Partitioning {
  /// Slabs or kernels.
  Partition kind = Partition::slabs;
  Layout layout{};
  /// One for each member.
  std::vector<Plan> shards{};
  /// The estimate for one step.
  double seconds = 0;
  /// Whether each share is within its member's memory.
  bool fits = false;
};

/// Slabs are as thick as the speeds ask for, where memory allows. `whole` must have been planned
/// for the common target.
Partitioning partition(const Plan& whole, const Members& members, Partition kind,
                       const LatchAllocator& allocator);

/// The larger of the parts that a plan takes of a member's memory and of its largest buffer.
double fullness(const Plan& plan, const Member& member);

/// For people: what each member does, and what had to be gathered.
std::string describe(const Partitioning& partitioning, const Plan& whole,
                     const std::vector<std::string>& names);

}  // namespace pinion::allocation
