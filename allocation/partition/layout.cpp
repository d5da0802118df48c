#include "allocation/partition/layout.hpp"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>

namespace pinion::allocation {

std::size_t primary_of(const Members& members) {
  // A CPU can take the blocks of a GPU's reductions, but a GPU cannot take those of a CPU.
  const auto rank = [](const Member& one) {
    return std::pair(one.target.schedule_kind == optimizer::ScheduleKind::gpu, one.speed);
  };
  return std::ranges::max_element(members, {}, rank) - members.begin();
}

optimizer::Target common_target(const Members& members) {
  optimizer::Target common = members[primary_of(members)].target;
  for (const Member& member : members) {
    const optimizer::Target& own = member.target;
    common.local_bytes = std::min(common.local_bytes, own.local_bytes);
    common.max_group_items = std::min(common.max_group_items, own.max_group_items);
    common.max_buffers = std::min(common.max_buffers, own.max_buffers);
    common.has_ptx = common.has_ptx && own.has_ptx;
    common.has_fma = common.has_fma && own.has_fma;
    common.hides_negation = common.hides_negation || own.hides_negation;
  }
  return common;
}

Regions all_on(std::size_t member, const Region& region, std::size_t members) {
  Regions regions(members);
  regions[member] = region;
  return regions;
}

RegisterIds swap_groups_of(const optimizer::KernelCircuit& circuit) {
  boost::disjoint_sets_with_storage<> sets(circuit.registers.size());
  for (const optimizer::Phase& phase : circuit.phases) {
    for (const auto& [to, from] : phase.buffer_swaps) sets.union_set(to, from);
  }
  for (const auto& [one, other] : circuit.loop_partners()) sets.union_set(one, other);
  RegisterIds swap_groups(circuit.registers.size());
  for (RegisterId id = 0; id < swap_groups.size(); ++id) swap_groups[id] = sets.find_set(id);
  return swap_groups;
}

std::vector<PhaseId> phases_in_layout_order(const optimizer::KernelCircuit& circuit) {
  std::vector<PhaseId> order = circuit.step_phases;
  for (PhaseId id = 0; id < circuit.phases.size(); ++id) {
    if (std::ranges::count(circuit.step_phases, id) == 0) order.push_back(id);
  }
  return order;
}

}  // namespace pinion::allocation
