#include "allocation/partition/kernel_placement.hpp"

#include <algorithm>
#include <limits>

#include "allocation/partition/costs.hpp"
#include "allocation/partition/footprint.hpp"

namespace pinion::allocation {
namespace {

using optimizer::KernelCircuit;
using optimizer::Task;

/// Places tasks greedily. A register's owner is the first member to read or write it.
class KernelPlacer {
 public:
  KernelPlacer(const KernelCircuit& circuit, const Members& members)
      : circuit_(circuit), members_(members) {}

  Layout lay_out() {
    Layout layout;
    layout.tasks.resize(circuit_.phases.size());
    for (PhaseId id : phases_in_layout_order(circuit_)) {
      free_at_.assign(members_.size(), 0);
      written_at_.clear();
      for (const Task& task : circuit_.phases[id].tasks) {
        const bool is_placed = task.computes() && !circuit_.calls_host(task);
        layout.tasks[id].push_back(
            is_placed ? all_on(place(task), region_of(circuit_, task), members_.size())
                      : Regions{});
      }
    }
    for (RegisterId id = 0; id < swap_groups_.size(); ++id) {
      layout.owners.push_back(all_on(owner_of(id).value_or(primary_of(members_)),
                                     Region::whole(circuit_.registers[id].shape), members_.size()));
    }
    return layout;
  }

 private:
  std::optional<std::size_t>& owner_of(RegisterId id) { return owners_[swap_groups_[id]]; }
  std::int64_t size_of(RegisterId id) const { return circuit_.buffer_bytes(id); }

  double transfer_seconds(RegisterId id, std::size_t member) {
    if (owner_of(id).value_or(member) == member || circuit_.registers[id].is_by_value) return 0;
    return costs_.of_exchange(static_cast<double>(size_of(id)), *owner_of(id), member);
  }

  double end_on(std::size_t member, const Task& task) {
    double start = free_at_[member];
    for (RegisterId id : task.reads)
      start = std::max(start, written_at_[id] + transfer_seconds(id, member));
    double end = start + costs_.of_task(task, region_of(circuit_, task), member);
    for (RegisterId id : task.writes) end += transfer_seconds(id, member);
    return end;
  }

  /// Returns the bytes of the task's registers that are not temporary and have no owner yet. The
  /// member that takes the task must store them permanently.
  std::int64_t lasting_bytes_of(const Task& task) {
    std::int64_t bytes = 0;
    for (const RegisterIds* ids : {&task.reads, &task.writes}) {
      for (RegisterId id : *ids) {
        if (!owner_of(id) && circuit_.registers[id].kind != optimizer::Register::temporary)
          bytes += size_of(id);
      }
    }
    return bytes;
  }

  std::size_t place(const Task& task) {
    const std::int64_t bytes = lasting_bytes_of(task);
    std::size_t best = primary_of(members_);
    const auto cost_on = [&](std::size_t member) {
      return std::pair(used_bytes_[member] + bytes > members_[member].memory_bytes,
                       end_on(member, task));
    };
    for (std::size_t member = 0; member < members_.size(); ++member) {
      // The planes between two routines have a layout that depends on the kind of device.
      const bool can_take = task.kind == Task::launch ||
                            members_[member].target.schedule_kind == circuit_.target.schedule_kind;
      if (can_take && cost_on(member) < cost_on(best)) best = member;
    }
    free_at_[best] = end_on(best, task);
    used_bytes_[best] += bytes;
    for (RegisterId id : task.writes) written_at_[id] = free_at_[best];
    for (const RegisterIds* ids : {&task.reads, &task.writes}) {
      for (RegisterId id : *ids) owner_of(id) = owner_of(id).value_or(best);
    }
    return best;
  }

  const KernelCircuit& circuit_;
  const Members& members_;
  Costs costs_{circuit_, members_};
  RegisterIds swap_groups_ = swap_groups_of(circuit_);
  std::vector<std::optional<std::size_t>> owners_ = decltype(owners_)(swap_groups_.size());
  std::vector<std::int64_t> used_bytes_ = std::vector<std::int64_t>(members_.size());
  // These times are in seconds from the start of the phase.
  std::vector<double> free_at_;
  std::map<RegisterId, double> written_at_;
};

}  // namespace

Layout lay_out_kernels(const KernelCircuit& circuit, const Members& members) {
  return KernelPlacer(circuit, members).lay_out();
}

}  // namespace pinion::allocation
