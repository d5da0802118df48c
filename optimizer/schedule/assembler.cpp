#include "optimizer/schedule/assembler.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/fields/encoding.hpp"

namespace pinion::optimizer {

using ir::NodeId;

RegisterId Assembler::add_register(const Shape& shape, Register::Kind kind) {
  circuit_.registers.push_back({shape, kind});
  return static_cast<RegisterId>(circuit_.registers.size() - 1);
}

RegisterId Assembler::next_register(RegisterId state) {
  if (!next_of_.contains(state))
    next_of_[state] = add_register(Shape(circuit_.registers[state].shape), Register::next);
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
  const auto& [graph, roots] = candidate.assignments.values;
  Phase phase{.name = candidate.name,
              .steps = candidate.steps,
              .buffer_swaps = candidate.buffer_swaps,
              .expected_seconds = candidate.sequence.seconds,
              .resident_kernels = candidate.sequence.resident_kernels};
  const RegisterIds destinations = add_destinations(candidate, phase);
  if (phase.steps > 0 && is_one_resident_kernel(candidate.sequence))
    phase.repeats = repeats_for(phase);
  std::unordered_map<NodeId, RegisterId> register_of;
  for (std::size_t k = 0; k < roots.size(); ++k) register_of[roots[k]] = destinations[k];

  const auto upload = [&, &graph = graph](NodeId table) {
    phase.tasks.push_back(
        {Task::upload, add_table(graph.table_of(table)), {}, {register_of.at(table)}});
  };
  for (NodeId root : roots) {
    if (graph[root].op == ir::Op::table) upload(root);
  }
  const auto place = [&, &graph = graph](NodeId id) {
    const ir::Node& node = graph[id];
    if (node.op == ir::Op::input) return node.as<ir::Input>().slot;
    if (!register_of.contains(id)) {
      register_of[id] = add_register(node.shape, Register::temporary);
      if (node.op == ir::Op::table) upload(id);
    }
    return register_of[id];
  };
  for (const FusedKernel& fused : candidate.sequence.kernels) {
    if (fused.is_call) {
      const ir::Call& call = graph.call_of(fused.writes[0]);
      Task task{
          .kind = Task::call, .subject = add_call(call), .origin = origin_of(graph, fused.writes)};
      for (NodeId id : fused.reads) task.reads.push_back(place(id));
      // Even an output that nothing reads is written.
      for (const Shape& shape : call.output_shapes()) {
        const auto wanted = std::ranges::find_if(fused.writes, [&, &graph = graph](NodeId id) {
          return graph[id].as<ir::CallResult>().output == task.writes.size();
        });
        task.writes.push_back(wanted != fused.writes.end()
                                  ? place(*wanted)
                                  : add_register(shape, Register::temporary));
      }
      phase.calls_host = phase.calls_host || call.on_host() != nullptr;
      phase.tasks.push_back(std::move(task));
      continue;
    }
    Kernel kernel = fused.kernel;
    Task launch{.origin = origin_of(kernel.graph, needed_by(kernel.graph, kernel.outputs))};
    for (NodeId id : fused.reads) {
      launch.reads.push_back(place(id));
      kernel.by_value.push_back(circuit_.registers[launch.reads.back()].is_by_value);
    }
    for (NodeId id : fused.writes) launch.writes.push_back(place(id));
    for (const RegisterIds* ids : {&launch.reads, &launch.writes}) {
      for (RegisterId id : *ids) kernel.plane_shapes.push_back(circuit_.registers[id].shape);
    }
    launch.subject = add_kernel(std::move(kernel), phase.name);
    phase.tasks.push_back(std::move(launch));
  }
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

std::uint32_t Assembler::add_table(const std::shared_ptr<const ir::Numbers>& table) {
  const auto number = std::ranges::find(circuit_.tables, table) - circuit_.tables.begin();
  if (number == std::ssize(circuit_.tables)) circuit_.tables.push_back(table);
  return static_cast<std::uint32_t>(number);
}

}  // namespace pinion::optimizer
