#include "allocation/partition/layout.hpp"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>

namespace pinion::allocation {

std::size_t lead_of(const Members& members) {
  // A CPU can take the blocks of a GPU's reductions, but a GPU cannot take those of a CPU.
  const auto rank = [](const Member& one) {
    return std::pair(one.target.style == optimizer::Style::gpu, one.speed);
  };
  return std::ranges::max_element(members, {}, rank) - members.begin();
}

optimizer::Target common_target(const Members& members) {
  optimizer::Target common = members[lead_of(members)].target;
  for (const Member& member : members) {
    const optimizer::Target& own = member.target;
    common.local_bytes = std::min(common.local_bytes, own.local_bytes);
    common.most_group_items = std::min(common.most_group_items, own.most_group_items);
    common.most_buffers = std::min(common.most_buffers, own.most_buffers);
    common.speaks_ptx = common.speaks_ptx && own.speaks_ptx;
  }
  return common;
}

Division all_on(std::size_t member, const Rows& rows, std::size_t members) {
  Division division(members);
  division[member] = rows;
  return division;
}

RegisterIds families_of(const optimizer::KernelCircuit& circuit) {
  boost::disjoint_sets_with_storage<> sets(circuit.registers.size());
  for (const optimizer::Phase& phase : circuit.phases) {
    for (const auto& [to, from] : phase.handovers) sets.union_set(to, from);
  }
  RegisterIds families(circuit.registers.size());
  for (RegisterId id = 0; id < families.size(); ++id) families[id] = sets.find_set(id);
  return families;
}

std::vector<PhaseId> phases_by_weight(const optimizer::KernelCircuit& circuit) {
  std::vector<PhaseId> order = circuit.advances;
  for (PhaseId id = 0; id < circuit.phases.size(); ++id) {
    if (std::ranges::count(circuit.advances, id) == 0) order.push_back(id);
  }
  return order;
}

}  // namespace pinion::allocation
