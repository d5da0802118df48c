// Divides the plan of one circuit among several devices.
#pragma once

#include <pinion/config.hpp>

#include "allocation/latches.hpp"
#include "allocation/partition/layout.hpp"

namespace pinion::allocation {

struct Partitioning {
  /// It is never `automatic`.
  Partition kind = Partition::slabs;
  Layout layout{};
  /// The plan of each member.
  std::vector<Plan> shards{};
  /// The estimated time for one step.
  double seconds = 0;
  /// Whether every shard fits in its member's memory.
  bool fits = false;
};

/// Divides `whole`, which must have been planned for `common_target(members)`. A member's part of a
/// grid is proportional to its speed, as far as memory allows. `automatic` chooses between slabs
/// and pencils. `ensemble_size` is 0 for a circuit that is no ensemble.
Partitioning partition(const Plan& whole, const Members& members, Partition kind,
                       const LatchAllocator& allocator, std::int64_t ensemble_size);

/// Returns the fraction of a member's memory that a plan uses, or the fraction of the member's
/// buffer size limit if that is larger. Above 1, the plan does not fit.
double memory_fraction(const Plan& plan, const Member& member);

/// Describes, for people, what each member does and which tasks had to be gathered.
std::string describe(const Partitioning& partitioning, const Plan& whole,
                     const std::vector<std::string>& names);

}  // namespace pinion::allocation
