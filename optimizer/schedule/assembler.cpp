#include "optimizer/schedule/assembler.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/fields/encoding.hpp"
#include "optimizer/schedule/task_writer.hpp"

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

std::uint32_t Assembler::add_table(const std::shared_ptr<const ir::Numbers>& table) {
  const auto number = std::ranges::find(circuit_.tables, table) - circuit_.tables.begin();
  if (number == std::ssize(circuit_.tables)) circuit_.tables.push_back(table);
  return static_cast<std::uint32_t>(number);
}

}  // namespace pinion::optimizer
