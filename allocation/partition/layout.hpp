// Which device computes each cell of each task, and which device owns each cell of each register.
#pragma once

#include "allocation/plan.hpp"

namespace pinion::allocation {

using optimizer::Region;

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

/// A region for each member, indexed by member. Each cell is in exactly one region, but for a
/// task that is replicated, where every member has all cells.
using Regions = std::vector<Region>;

/// Returns the regions that give all of `region` to one member, and nothing to the others.
Regions all_on(std::size_t member, const Region& region, std::size_t members);

struct Layout {
  /// The region that each member computes, by phase and task. The entry is empty for a CPU kernel,
  /// and for an upload, which goes to the owners of its register.
  std::vector<std::vector<Regions>> tasks{};
  /// The region that each member owns, by register. A cell is always valid on its owner, and other
  /// members that need it fetch it from there.
  std::vector<Regions> owners{};
  /// The tasks for which one device has to gather a large plane, each as a phase and a task index.
  std::vector<std::pair<PhaseId, std::size_t>> gathered{};
  /// Whether any plane is cut along its second axis.
  bool has_columns = false;
};

/// Returns, for each register, the representative of its swap group: the registers with which it
/// trades buffers. All registers of a group must have the same layout.
RegisterIds swap_groups_of(const optimizer::KernelCircuit& circuit);

/// Returns all phases, with those that step first, since they decide the layout of the states.
std::vector<PhaseId> phases_in_layout_order(const optimizer::KernelCircuit& circuit);

}  // namespace pinion::allocation
