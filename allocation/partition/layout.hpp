// Which device computes each row of each task, and which device owns each row of each register.
#pragma once

#include "allocation/plan.hpp"

namespace pinion::allocation {

using optimizer::Rows;

/// What the planner knows about one device of a group.
struct Member {
  optimizer::Target target{};
  /// The device's speed, in any unit: only the ratios between members matter.
  double speed = 1;
  std::int64_t memory_bytes = 0;
  std::int64_t largest_buffer_bytes = 0;
  /// Identifies the member's process. Members with equal numbers need no network between them.
  std::size_t process = 0;
};

using Members = std::vector<Member>;

/// Returns the index of the primary member, which takes the work that cannot be divided. The whole
/// circuit is planned for its kind of schedule.
std::size_t primary_of(const Members& members);
/// Returns the primary member's target, with each limit lowered to what all members support.
optimizer::Target common_target(const Members& members);

/// A range of rows for each member, indexed by member. Each row is in exactly one range.
using RowRanges = std::vector<Rows>;

/// Returns the ranges that give all of `rows` to one member, and none to the others.
RowRanges all_on(std::size_t member, const Rows& rows, std::size_t members);

struct Layout {
  /// The rows that each member computes, by phase and task. The entry is empty for a CPU kernel,
  /// and for an upload, which goes to the owners of its register.
  std::vector<std::vector<RowRanges>> tasks{};
  /// The rows that each member owns, by register. A row is always valid on its owner, and other
  /// members that need it fetch it from there.
  std::vector<RowRanges> owners{};
  /// The tasks for which one device has to gather a large plane, each as a phase and a task index.
  std::vector<std::pair<PhaseId, std::size_t>> gathered{};
};

/// Returns, for each register, the representative of its swap group: the registers with which it
/// trades buffers. All registers of a group must have the same layout.
RegisterIds swap_groups_of(const optimizer::KernelCircuit& circuit);

/// Returns all phases, with those that step first, since they decide the layout of the states.
std::vector<PhaseId> phases_in_layout_order(const optimizer::KernelCircuit& circuit);

}  // namespace pinion::allocation
