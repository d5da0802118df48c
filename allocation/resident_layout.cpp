#include "allocation/resident_layout.hpp"

#include <set>
#include <span>

#include "optimizer/tiling/tiles.hpp"

namespace pinion::allocation {
namespace {

using optimizer::Task;

/// Follows a resident kernel's tasks, and finds where its groups must wait for each other.
class WaitFinder {
 public:
  WaitFinder(const Plan& plan, const optimizer::Phase& phase, std::size_t first_task,
             ResidentLayout& layout)
      : plan_(plan), phase_(phase), first_task_(first_task), layout_(layout) {
    for (std::size_t k = 0; k < first_task; ++k) {
      if (phase.tasks[k].kind == Task::repeat && phase.end_of_loop(k) > first_task)
        set_running(phase.tasks[k], true);
    }
  }

  void follow(std::size_t first, std::size_t end) {
    for (std::size_t k = first; k < end; ++k) {
      if (phase_.tasks[k].kind != Task::repeat) {
        visit(k);
        continue;
      }
      // Four passes meet every conflict, and leave the buffers where a loop's exit puts them.
      const std::size_t last = phase_.end_of_loop(k);
      set_running(phase_.tasks[k], true);
      for (int pass = 0; pass < 4; ++pass) {
        visit(k);
        follow(k + 1, last);
        binding_.swap(plan_.circuit.loops[phase_.tasks[k].subject]);
      }
      set_running(phase_.tasks[k], false);
      // All groups wait when they leave a loop.
      clear();
      k = last;
    }
  }

  void rotate(const std::vector<optimizer::BufferSwap>& rotation) { binding_.rotate(rotation); }

 private:
  void set_running(const Task& repeat, bool is_running) {
    for (const auto& [to, from] : plan_.circuit.loops[repeat.subject].buffer_swaps) {
      for (const RegisterId id : {to, from})
        is_running ? running_.insert(id).second : running_.erase(id);
    }
  }

  /// Outside its loop, a carried register may have its own buffer or its partner's.
  std::vector<BufferId> buffers_of(const RegisterIds& ids) const {
    std::vector<BufferId> buffers;
    for (RegisterId id : ids) {
      buffers.push_back(binding_[id]);
      if (partners_.contains(id) && !running_.contains(id))
        buffers.push_back(binding_[partners_.at(id)]);
    }
    return buffers;
  }

  void visit(std::size_t number) {
    const std::size_t k = number - first_task_;
    const std::vector<BufferId> reads = buffers_of(phase_.tasks[number].reads);
    const std::vector<BufferId> writes = buffers_of(phase_.tasks[number].writes);
    if (std::ranges::any_of(reads, [&](BufferId id) { return divided_.contains(id); }) ||
        std::ranges::any_of(writes, [&](BufferId id) { return used_.contains(id); }))
      layout_.waits[k] = true;
    if (layout_.waits[k]) clear();
    used_.insert(reads.begin(), reads.end());
    used_.insert(writes.begin(), writes.end());
    if (layout_.tiles[k] > 1) divided_.insert(writes.begin(), writes.end());
  }

  void clear() {
    used_.clear();
    divided_.clear();
  }

  const Plan& plan_;
  const optimizer::Phase& phase_;
  std::size_t first_task_;
  ResidentLayout& layout_;
  Binding binding_{plan_};
  std::map<RegisterId, RegisterId> partners_ = plan_.circuit.loop_partners();
  /// The registers that the loops around the current task carry.
  std::set<RegisterId> running_;
  /// The buffers that groups may still be using, since they last waited for each other.
  std::set<BufferId> used_;
  /// Of those, the buffers of which each group has written only a part.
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
    if (task.bounds_loop()) {
      layout.tiles.push_back(0);
      layout.may_fail = layout.may_fail || !circuit.loops[task.subject].is_bounded();
      continue;
    }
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
  WaitFinder finder(plan, phase, kernel.first_task, layout);
  const std::size_t repeats = phase.repeats > 1 ? plan.rotations[id].size() + 2 : 1;
  for (std::size_t repeat = 0; repeat < repeats && kernel.groups > 1; ++repeat) {
    finder.follow(kernel.first_task, kernel.end_task());
    finder.rotate(plan.rotations[id]);
  }
  return layout;
}

}  // namespace pinion::allocation
