#include "allocation/resident_layout.hpp"

#include <set>
#include <span>

#include "optimizer/tiling/tiles.hpp"

namespace pinion::allocation {
namespace {

using optimizer::Task;

/// The buffers that groups may still be using, since they last waited for each other.
class BuffersInUse {
 public:
  explicit BuffersInUse(const Binding& binding) : binding_(binding) {}

  bool conflicts_with(const Task& task) const {
    return std::ranges::any_of(task.reads,
                               [&](RegisterId id) { return divided_.contains(binding_[id]); }) ||
           std::ranges::any_of(task.writes,
                               [&](RegisterId id) { return used_.contains(binding_[id]); });
  }

  void add(const Task& task, bool is_divided) {
    for (RegisterId id : task.reads) used_.insert(binding_[id]);
    for (RegisterId id : task.writes) {
      used_.insert(binding_[id]);
      if (is_divided) divided_.insert(binding_[id]);
    }
  }

  void clear() {
    used_.clear();
    divided_.clear();
  }

 private:
  const Binding& binding_;
  std::set<BufferId> used_;
  /// The buffers of which each group has written only a part.
  std::set<BufferId> divided_;
};

}  // namespace

ResidentLayout lay_out_resident(const Plan& plan, PhaseId id,
                                const optimizer::ResidentKernel& kernel) {
  const optimizer::KernelCircuit& circuit = plan.circuit;
  const optimizer::Phase& phase = circuit.phases[id];
  const std::span tasks = std::span(phase.tasks).subspan(kernel.first_task, kernel.tasks);
  ResidentLayout layout;
  std::set<RegisterId> arguments;
  for (const Task& task : tasks) {
    arguments.insert(task.reads.begin(), task.reads.end());
    arguments.insert(task.writes.begin(), task.writes.end());
    const optimizer::Kernel& part = circuit.kernels[task.subject];
    layout.tiles.push_back(element_count(optimizer::tile_counts(part.domain, part.tile.owned)));
  }
  if (phase.repeats > 1) {
    for (const optimizer::BufferSwap& swap : plan.rotations[id]) arguments.insert(swap.to);
    for (RegisterId result : phase.results) {
      arguments.erase(result);
      layout.sample_offsets.push_back(layout.sample_bytes);
      layout.sample_bytes += round_up(circuit.target.buffer_bytes(circuit.registers[result].shape),
                                      optimizer::sample_alignment);
    }
  }
  layout.arguments.assign(arguments.begin(), arguments.end());

  // Each repeat needs the waits of the one before, and perhaps more, since buffers rotate.
  layout.waits.resize(tasks.size());
  Binding binding(plan);
  BuffersInUse in_use(binding);
  const std::size_t repeats = phase.repeats > 1 ? plan.rotations[id].size() + 2 : 1;
  for (std::size_t repeat = 0; repeat < repeats && kernel.groups > 1; ++repeat) {
    for (std::size_t k = 0; k < tasks.size(); ++k) {
      if (in_use.conflicts_with(tasks[k])) layout.waits[k] = true;
      if (layout.waits[k]) in_use.clear();
      in_use.add(tasks[k], layout.tiles[k] > 1);
    }
    binding.rotate(plan.rotations[id]);
  }
  return layout;
}

}  // namespace pinion::allocation
