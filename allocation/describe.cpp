#include "allocation/describe.hpp"

#include <algorithm>

#include "allocation/memory.hpp"
#include "core/ir/print.hpp"
#include "core/support/messages.hpp"
#include "optimizer/tiling/stages.hpp"

namespace pinion::allocation {
namespace {

using optimizer::Kernel;

std::string names_of(const Kernel& kernel, const ir::NodeIds& nodes) {
  constexpr std::size_t max_named = 6;
  std::vector<std::string> names;
  for (ir::NodeId id : nodes) {
    const std::string& name = kernel.graph.debug_info(id).name;
    if (!name.empty() && names.size() < max_named && std::ranges::count(names, name) == 0)
      names.push_back(name);
  }
  if (names.size() < nodes.size()) {
    names.push_back(
        counted(std::ssize(nodes) - std::ssize(names), names.empty() ? "plane" : "other"));
  }
  return names.empty() ? "nothing" : fmt::to_string(fmt::join(names, ", "));
}

std::string describe(const Kernel& kernel, const optimizer::Target& target) {
  std::string text = fmt::format("    {}: {} -> {}\n", kernel.name, names_of(kernel, kernel.inputs),
                                 names_of(kernel, kernel.outputs));
  if (kernel.domain.empty()) return text;
  const optimizer::Pipeline pipeline = find_stages(kernel, target);
  return text + fmt::format("      {} over {} in {}\n",
                            counted(std::ssize(pipeline.stages), "stage"), to_string(kernel.domain),
                            to_string(kernel.tile));
}

std::string describe(const optimizer::Repeat& loop) {
  return fmt::format("    loop{}{}{}, {} a pass\n", loop.place.empty() ? "" : " at " + loop.place,
                     loop.count ? " of " + counted(*loop.count, "iteration") : "",
                     loop.condition ? " with a condition" : "", counted(loop.steps, "iteration"));
}

std::string describe(const optimizer::Task& task, const optimizer::KernelCircuit& circuit) {
  if (task.kind == optimizer::Task::launch)
    return describe(circuit.kernels[task.subject], circuit.target);
  if (task.kind == optimizer::Task::upload)
    return fmt::format("    upload of {}\n", to_string(circuit.registers[task.writes[0]].shape));
  if (task.kind == optimizer::Task::end_repeat) return "    end of the loop\n";
  if (task.kind == optimizer::Task::repeat) return describe(circuit.loops[task.subject]);
  const ir::Call& call = circuit.calls[task.subject].call;
  return fmt::format("    {}{}: {} -> {}\n", call.name,
                     call.on_host() != nullptr ? " (CPU kernel)" : "", to_string(call.inputs[0]),
                     to_string(call.outputs[0]));
}

std::string describe(const optimizer::Phase& phase, const optimizer::KernelCircuit& circuit) {
  std::string text = fmt::format("  {}\n", phase.name);
  for (const optimizer::Task& task : phase.tasks) text += describe(task, circuit);
  for (const optimizer::ResidentKernel& kernel : phase.resident_kernels) {
    const std::string first = circuit.name_of(phase.tasks[kernel.first_task]);
    text += fmt::format(
        "    resident in {}: {}{}\n", counted(kernel.groups, "work-group"), first,
        kernel.tasks > 1 ? " to " + circuit.name_of(phase.tasks[kernel.end_task() - 1]) : "");
  }
  return text;
}

}  // namespace

std::string describe(const Plan& plan, std::int64_t steps_per_launch, const std::string& reason) {
  const optimizer::KernelCircuit& circuit = plan.circuit;
  std::string text = "kernels:\n";
  for (PhaseId id = 0; id < circuit.phases.size(); ++id) {
    if (!circuit.phases[id].tasks.empty() && circuit.is_in_use(id))
      text += describe(circuit.phases[id], circuit);
  }
  text +=
      fmt::format("time blocking: {} a launch; {}\n", counted(steps_per_launch, "step"), reason);
  if (!circuit.recordings.empty()) {
    std::vector<std::string> names;
    for (std::uint32_t field : circuit.recordings.back().fields)
      names.push_back(circuit.fields[field].info.name);
    text += fmt::format("recorded within a launch: {}\n", fmt::join(names, ", "));
  }
  if (!circuit.advice.empty()) text += "what costs speed:\n";
  for (const auto& [place, cause, remedy] : circuit.advice)
    text += fmt::format("  {}{}{}\n    {}\n", place, place.empty() ? "" : ": ", cause, remedy);
  return text + fmt::format("memory: {} in {}",
                            format_bytes(static_cast<double>(device_bytes(plan))),
                            counted(std::ssize(plan.buffer_bytes), "buffer"));
}

std::string list_kernels(const Plan& plan) {
  std::string text;
  for (std::uint32_t number : plan.circuit.kernels_in_use()) {
    const Kernel& kernel = plan.circuit.kernels[number];
    text += fmt::format("kernel {} -> %{}\n{}", kernel.name, fmt::join(kernel.outputs, ", %"),
                        to_text(kernel.graph, kernel.outputs));
  }
  return text;
}

std::string list_merges(const Plan& plan) {
  const optimizer::KernelCircuit& circuit = plan.circuit;
  std::string text = "merged:";
  for (PhaseId id = 0; id < circuit.phases.size(); ++id) {
    for (const optimizer::Task& task : circuit.phases[id].tasks) {
      if (task.kind != optimizer::Task::launch || !circuit.is_in_use(id)) continue;
      const Kernel& kernel = circuit.kernels[task.subject];
      text += fmt::format("\n  {} merges {} [{}] {}", kernel.name,
                          counted(kernel.graph.size() - std::ssize(kernel.inputs), "node"),
                          fmt::join(task.origin.names, ", "), task.origin.lines);
    }
  }
  return text;
}

std::string list_buffers(const Plan& plan) {
  std::vector<RegisterIds> registers_of(plan.buffer_bytes.size());
  for (RegisterId id = 0; id < plan.buffer_of.size(); ++id)
    registers_of[plan.buffer_of[id]].push_back(id);
  std::string text = fmt::format("resources: {}, and {} in {}",
                                 counted(std::ssize(plan.circuit.kernels_in_use()), "kernel"),
                                 format_bytes(static_cast<double>(device_bytes(plan))),
                                 counted(std::ssize(registers_of), "buffer"));
  for (BufferId id = 0; id < registers_of.size(); ++id) {
    const bool is_latch =
        plan.circuit.registers[registers_of[id][0]].kind == optimizer::Register::temporary;
    text += fmt::format("\n  {} {}: {}, for r{}", is_latch ? "latch" : "buffer", id,
                        format_bytes(static_cast<double>(plan.buffer_bytes[id])),
                        fmt::join(registers_of[id], " r"));
  }
  return text;
}

std::string list_user_operators(const Plan& plan) {
  std::string text;
  for (const optimizer::CallSite& site : plan.circuit.calls) {
    const ir::Call& call = site.call;
    if (!call.is_users()) continue;
    text += fmt::format("\n  the {} operator '{}'", call.on_host() != nullptr ? "CPU" : "GPU",
                        call.name);
    for (const FieldType& type : call.inputs) text += "\n    reads a " + to_string(type);
    for (const FieldType& type : call.outputs) text += "\n    writes a " + to_string(type);
    if (call.user_kernel() == nullptr) continue;
    for (const GpuKernel& variant : call.user_kernel()->variants) {
      text += fmt::format("\n    as {} of {}, with the global size {} and the local size {}",
                          variant.entry, variant.file_name, to_string(variant.global_size),
                          to_string(variant.local_size));
    }
  }
  return "user operators:" + (text.empty() ? " none" : text);
}

}  // namespace pinion::allocation
