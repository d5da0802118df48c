#include "optimizer/schedule/task_writer.hpp"

#include <algorithm>

#include "optimizer/schedule/loops.hpp"

namespace pinion::optimizer {

using ir::NodeId;

TaskWriter::TaskWriter(Assembler& assembler, Phase& phase, const Candidate& candidate,
                       const RegisterIds& destinations)
    : assembler_(assembler),
      phase_(phase),
      candidate_(candidate),
      graph_(candidate.assignments.values.graph) {
  const ir::NodeIds& roots = candidate.assignments.values.roots;
  for (std::size_t k = 0; k < roots.size(); ++k) register_of_[roots[k]] = destinations[k];
}

void TaskWriter::write() {
  for (NodeId root : candidate_.assignments.values.roots) {
    if (graph_[root].op == ir::Op::table) upload(root);
  }
  const KernelSequence& sequence = candidate_.sequence;
  auto resident = sequence.resident_kernels.begin();
  std::size_t first_task = 0;
  for (std::size_t k = 0; k < sequence.kernels.size(); ++k) {
    const FusedKernel& fused = sequence.kernels[k];
    const bool is_resident =
        resident != sequence.resident_kernels.end() && k >= resident->first_task;
    if (is_resident && k == resident->first_task) first_task = phase_.tasks.size();
    if (fused.loop) {
      write_loop(fused, is_enclosed_ || is_resident);
    } else {
      fused.is_call ? write_call(fused) : write_launch(fused);
    }
    if (!is_resident || k + 1 < resident->end_task()) continue;
    if (!is_enclosed_)
      phase_.resident_kernels.push_back(
          {first_task, phase_.tasks.size() - first_task, resident->groups, resident->group_items});
    ++resident;
  }
}

void TaskWriter::upload(NodeId table) {
  phase_.tasks.push_back(
      {Task::upload, assembler_.add_table(graph_.table_of(table)), {}, {register_of_.at(table)}});
}

RegisterId TaskWriter::place(NodeId id) {
  const ir::Node& node = graph_[id];
  if (const auto* input = std::get_if<ir::Input>(&node.payload))
    return slots_ != nullptr ? slots_->at(input->slot) : input->slot;
  if (!register_of_.contains(id)) {
    register_of_[id] = assembler_.add_register(node.shape, Register::temporary);
    if (node.op == ir::Op::table) upload(id);
  }
  return register_of_[id];
}

void TaskWriter::write_launch(const FusedKernel& fused) {
  Kernel kernel = fused.kernel;
  Task launch{.origin = origin_of(kernel.graph, needed_by(kernel.graph, kernel.outputs))};
  for (NodeId id : fused.reads) {
    launch.reads.push_back(place(id));
    kernel.by_value.push_back(assembler_.plane(launch.reads.back()).is_by_value);
  }
  for (NodeId id : fused.writes) launch.writes.push_back(place(id));
  for (const RegisterIds* ids : {&launch.reads, &launch.writes}) {
    for (RegisterId id : *ids) kernel.plane_shapes.push_back(assembler_.plane(id).shape);
  }
  launch.subject =
      assembler_.add_kernel(std::move(kernel), slots_ != nullptr ? candidate_.name : phase_.name);
  phase_.tasks.push_back(std::move(launch));
}

void TaskWriter::write_call(const FusedKernel& fused) {
  const ir::Call& call = graph_.call_of(fused.writes[0]);
  Task task{.kind = Task::call,
            .subject = assembler_.add_call(call),
            .origin = origin_of(graph_, fused.writes)};
  for (NodeId id : fused.reads) task.reads.push_back(place(id));
  // Even an output that nothing reads is written.
  for (const Shape& shape : call.output_shapes()) {
    const auto wanted = std::ranges::find_if(fused.writes, [&](NodeId id) {
      return graph_[id].as<ir::CallResult>().output == task.writes.size();
    });
    task.writes.push_back(wanted != fused.writes.end()
                              ? place(*wanted)
                              : assembler_.add_register(shape, Register::temporary));
  }
  phase_.calls_host = phase_.calls_host || call.on_host() != nullptr;
  phase_.tasks.push_back(std::move(task));
}

void TaskWriter::write_part(const Candidate& part, const RegisterIds& slots,
                            const RegisterIds& destinations, bool is_enclosed) {
  TaskWriter writer(assembler_, phase_, part, destinations);
  writer.slots_ = &slots;
  writer.is_enclosed_ = is_enclosed;
  writer.write();
}

void TaskWriter::write_loop(const FusedKernel& fused, bool is_enclosed) {
  const ir::Loop& loop = *graph_.loop_of(fused.writes[0]);
  const ScheduledLoop& scheduled = *fused.loop;
  RegisterIds slots;
  for (NodeId id : fused.reads) slots.push_back(place(id));
  for (const Shape& shape : scheduled.further_registers)
    slots.push_back(assembler_.add_register(shape, Register::temporary));
  for (NodeId id : fused.writes) register_of_[id] = slots[graph_[id].as<ir::CallResult>().output];

  Repeat repeat{.count = loop.count, .place = loop.place};
  Task start{.kind = Task::repeat, .origin = {.lines = loop.place}};
  if (loop.count_operand)
    start.reads.push_back(repeat.count_register.emplace(slots[*loop.count_operand]));
  if (loop.condition) start.reads.push_back(repeat.condition.emplace(slots[*loop.condition]));
  RegisterIds next;
  for (RegisterId slot : scheduled.blocks[0].assignments.destinations) {
    next.push_back(
        assembler_.add_register(Shape(assembler_.plane(slots[slot]).shape), Register::temporary));
    repeat.buffer_swaps.push_back({slots[slot], next.back()});
  }

  const std::size_t first_task = phase_.tasks.size();
  const bool is_resident = is_enclosed || scheduled.resident;
  write_part(scheduled.prime, slots, {slots.begin() + std::ssize(fused.reads), slots.end()},
             is_resident);
  for (const TimeBlock& block : scheduled.blocks) {
    repeat.steps = block.steps;
    start.subject = assembler_.add_loop(repeat);
    repeat.earlier.push_back(block.steps);
    phase_.tasks.push_back(start);
    const std::size_t first_inside = phase_.tasks.size();
    write_part(block, slots, next, is_resident);
    Task& end = phase_.tasks.emplace_back(Task{Task::end_repeat, start.subject, slots});
    end.reads.insert(end.reads.end(), next.begin(), next.end());
    for (std::size_t k = first_inside; k < phase_.tasks.size(); ++k)
      phase_.tasks[k].is_in_loop = true;
  }
  if (is_resident && !is_enclosed)
    phase_.resident_kernels.push_back({first_task, phase_.tasks.size() - first_task,
                                       scheduled.resident->groups,
                                       scheduled.resident->group_items});
}

}  // namespace pinion::optimizer
