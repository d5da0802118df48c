#include "optimizer/schedule/assembler.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/fields/encoding.hpp"
#include "optimizer/schedule/scheduled_loop.hpp"

namespace pinion::optimizer {

using ir::NodeId;

namespace {

/// Appends a candidate's kernels to a phase as tasks, and gives their values registers.
class TaskWriter {
 public:
  /// `destinations` are the registers of the candidate's roots.
  TaskWriter(Assembler& assembler, Phase& phase, const Candidate& candidate,
             const RegisterIds& destinations);

  void write();

 private:
  RegisterId place(ir::NodeId id);
  void upload(ir::NodeId table);
  void write_launch(const FusedKernel& fused);
  void write_call(const FusedKernel& fused);
  void write_loop(const FusedKernel& fused, bool is_enclosed);
  /// Writes one part of a loop. `slots` has the register of each of its input slots.
  void write_part(const Candidate& part, const RegisterIds& slots, const RegisterIds& destinations,
                  bool is_enclosed);

  Assembler& assembler_;
  Phase& phase_;
  const Candidate& candidate_;
  const ir::Graph& graph_;
  std::unordered_map<ir::NodeId, RegisterId> register_of_;
  /// In a loop, the register of each input slot. In a phase, a slot is a register's number.
  const RegisterIds* slots_ = nullptr;
  /// Whether all tasks are part of a resident kernel that began earlier.
  bool is_enclosed_ = false;
};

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
    register_of_[id] = assembler_.add_register(node.shape, Register::temporary, node.format);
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

}  // namespace

RegisterId Assembler::add_register(const Shape& shape, Register::Kind kind,
                                   const NumberFormat& format) {
  circuit_.registers.push_back({.shape = shape, .kind = kind, .format = format});
  return static_cast<RegisterId>(circuit_.registers.size() - 1);
}

RegisterId Assembler::next_register(RegisterId state) {
  if (!next_of_.contains(state)) {
    const Register own = circuit_.registers[state];
    next_of_[state] = add_register(own.shape, Register::next, own.format);
  }
  return next_of_[state];
}

RegisterIds Assembler::add_destinations(const Candidate& candidate, Phase& phase) {
  RegisterIds destinations = candidate.assignments.destinations;
  if (candidate.steps == 0) return destinations;
  for (RegisterId& state : destinations) {
    phase.buffer_swaps.push_back({state, next_register(state)});
    state = phase.buffer_swaps.back().from;
  }
  for (std::int64_t step = 0; step < candidate.steps; ++step) {
    for (NodeId sample : candidate.samples.roots)
      phase.results.push_back(
          add_register(candidate.samples.graph[sample].shape, Register::temporary));
  }
  destinations.insert(destinations.end(), phase.results.begin(), phase.results.end());
  return destinations;
}

std::int64_t Assembler::repeats_for(const Phase& phase) const {
  // This is long enough to hide a launch, and short enough that a stop is answered promptly.
  constexpr double launch_seconds = 1e-3;
  constexpr std::int64_t max_steps = 256;
  std::int64_t sampled_bytes = 0;
  for (RegisterId id : phase.results)
    sampled_bytes +=
        round_up(circuit_.target.buffer_bytes(circuit_.registers[id].shape), sample_alignment);
  std::int64_t repeats = 1;
  while (2 * repeats * phase.steps <= std::min(max_steps, max_steps_) &&
         static_cast<double>(2 * repeats) * phase.expected_seconds <= launch_seconds &&
         2 * repeats * sampled_bytes <= max_sample_bytes)
    repeats *= 2;
  return repeats;
}

PhaseId Assembler::add_phase(const Candidate& candidate) {
  Phase phase{.name = candidate.name,
              .steps = candidate.steps,
              .buffer_swaps = candidate.buffer_swaps,
              .expected_seconds = candidate.sequence.seconds};
  const RegisterIds destinations = add_destinations(candidate, phase);
  if (phase.steps > 0 && is_one_resident_kernel(candidate.sequence))
    phase.repeats = repeats_for(phase);
  TaskWriter(*this, phase, candidate, destinations).write();
  circuit_.phases.push_back(std::move(phase));
  return static_cast<PhaseId>(circuit_.phases.size() - 1);
}

std::uint32_t Assembler::add_kernel(Kernel kernel, const std::string& phase) {
  for (auto [known, end] = kernels_by_size_.equal_range(kernel.graph.size()); known != end;
       ++known) {
    const Kernel& twin = circuit_.kernels[known->second];
    if (twin.tile == kernel.tile && twin.by_value == kernel.by_value &&
        twin.plane_shapes == kernel.plane_shapes && compute_the_same(twin, kernel))
      return known->second;
  }
  const auto number = static_cast<std::uint32_t>(circuit_.kernels.size());
  kernel.name = fmt::format("{}_{}", phase, number);
  kernels_by_size_.emplace(kernel.graph.size(), number);
  circuit_.kernels.push_back(std::move(kernel));
  return number;
}

std::uint32_t Assembler::add_loop(Repeat loop) {
  circuit_.loops.push_back(std::move(loop));
  return static_cast<std::uint32_t>(circuit_.loops.size() - 1);
}

ChannelId Assembler::add_channel(Channel channel) {
  channel.encoding = resolved(channel.encoding, channel.type, circuit_.target.precision);
  circuit_.channels.push_back(std::move(channel));
  return static_cast<ChannelId>(circuit_.channels.size() - 1);
}

std::uint32_t Assembler::add_call(const ir::Call& call) {
  const auto number =
      std::ranges::find(circuit_.calls, call, &CallSite::call) - circuit_.calls.begin();
  if (number < std::ssize(circuit_.calls)) return static_cast<std::uint32_t>(number);
  CallSite& site = circuit_.calls.emplace_back(CallSite{call});
  if (const ir::HostFunction* function = call.on_host()) {
    for (const FieldType& type : call.inputs)
      site.inputs.push_back(add_channel({type, function->encoding, false}));
    for (const FieldType& type : call.outputs)
      site.outputs.push_back(add_channel({type, function->encoding, true}));
  }
  return static_cast<std::uint32_t>(number);
}

std::uint32_t Assembler::add_table(const std::shared_ptr<const ir::TableValues>& table) {
  const auto number = std::ranges::find(circuit_.tables, table) - circuit_.tables.begin();
  if (number == std::ssize(circuit_.tables)) circuit_.tables.push_back(table);
  return static_cast<std::uint32_t>(number);
}

}  // namespace pinion::optimizer
