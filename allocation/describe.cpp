#include "allocation/describe.hpp"

#include <algorithm>
#include <set>

#include "core/ir/print.hpp"
#include "core/support/messages.hpp"
#include "optimizer/stages.hpp"

namespace pinion::allocation {
namespace {

using optimizer::Kernel;

std::string names_of(const Kernel& kernel, const ir::NodeIds& nodes) {
  constexpr std::size_t most_named = 6;
  std::vector<std::string> names;
  for (ir::NodeId id : nodes) {
    const std::string& name = kernel.graph.note(id).name;
    if (!name.empty() && names.size() < most_named && std::ranges::count(names, name) == 0)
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

std::string describe(const optimizer::Task& task, const optimizer::KernelCircuit& circuit) {
  if (task.kind == optimizer::Task::launch)
    return describe(circuit.kernels[task.subject], circuit.target);
  if (task.kind == optimizer::Task::upload)
    return fmt::format("    upload of {}\n", to_string(circuit.registers[task.writes[0]].shape));
  const ir::Call& call = circuit.calls[task.subject].call;
  return fmt::format("    {}{}: {} -> {}\n", call.name,
                     call.on_host() != nullptr ? " (CPU kernel)" : "", to_string(call.inputs[0]),
                     to_string(call.outputs[0]));
}

}  // namespace

std::string describe(const Plan& plan) {
  const optimizer::KernelCircuit& circuit = plan.circuit;
  std::string text = "kernels:\n";
  for (PhaseId id = 0; id < circuit.phases.size(); ++id) {
    const optimizer::Phase& phase = circuit.phases[id];
    if (phase.tasks.empty() || !circuit.is_in_use(id)) continue;
    text += fmt::format("  {}\n", phase.name);
    for (const optimizer::Task& task : phase.tasks) {
      text += describe(task, circuit);
    }
  }
  return text + fmt::format("time blocking: {} a launch; {}\nmemory: {} in {}",
                            counted(circuit.phases[circuit.advances[0]].steps, "step"),
                            circuit.time_blocking,
                            format_bytes(static_cast<double>(plan.device_bytes())),
                            counted(std::ssize(plan.buffer_bytes), "buffer"));
}

std::string list_kernels(const Plan& plan) {
  std::set<std::uint32_t> in_use;
  for (PhaseId id = 0; id < plan.circuit.phases.size(); ++id) {
    for (const optimizer::Task& task : plan.circuit.phases[id].tasks) {
      if (task.kind == optimizer::Task::launch && plan.circuit.is_in_use(id))
        in_use.insert(task.subject);
    }
  }
  std::string text;
  for (std::uint32_t number : in_use) {
    const Kernel& kernel = plan.circuit.kernels[number];
    text += fmt::format("kernel {} -> %{}\n{}", kernel.name, fmt::join(kernel.outputs, ", %"),
                        to_text(kernel.graph, kernel.outputs));
  }
  return text;
}

}  // namespace pinion::allocation
