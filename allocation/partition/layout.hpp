// Which device computes each row of each task, and which keeps each row of each register.
#pragma once

#include "allocation/plan.hpp"

namespace pinion::allocation {

using optimizer::Rows;

/// All that planning knows about one of several devices.
struct Member {
  optimizer::Target target{};
  /// Only the ratios between members count.
  double speed = 1;
  std::int64_t memory_bytes = 0;
  std::int64_t largest_buffer_bytes = 0;
  /// Members with the same number are in one process.
  std::size_t machine = 0;
};

using Members = std::vector<Member>;

/// The one that takes what cannot be divided. The whole circuit is planned in its style.
std::size_t primary_of(const Members& members);
/// The lead's, within the limits of all.
optimizer::Target common_target(const Members& members);

/// The rows of each member, in their order. Each row is in one of them.
using RowRanges = std::vector<Rows>;

RowRanges all_on(std::size_t member, const Rows& rows, std::size_t members);

struct Layout {
  /// By phase and task. Empty for an upload, which follows its register, and for a CPU kernel.
  std::vector<std::vector<RowRanges>> tasks{};
  /// By register. A row is always valid at home, and is fetched from there by others that need it.
  std::vector<RowRanges> owners{};
  /// The tasks, by phase and place, for which one device has to collect a large plane.
  std::vector<std::pair<PhaseId, std::size_t>> gathered{};
};

/// For each register, one of those with which it trades buffers. They must all lie alike.
RegisterIds families_of(const optimizer::KernelCircuit& circuit);

/// Those that step come first, since they decide where the states lie.
std::vector<PhaseId> phases_by_weight(const optimizer::KernelCircuit& circuit);

}  // namespace pinion::allocation
