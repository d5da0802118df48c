#include "actors/compile/warnings.hpp"

#include <fmt/ranges.h>

#include <set>

#include "actors/host/host_callbacks.hpp"
#include "allocation/describe.hpp"
#include "allocation/legacy_sharing.hpp"

namespace pinion::actors {
namespace {

void warn_of_flushed_subnormals(const Compiled& compiled) {
  if (compiled.config.fast_math || compiled.plan->circuit.target.precision != Precision::f32)
    return;
  std::vector<std::string> flushing;
  if (compiled.distribution) {
    for (const ClusterDevice& member : compiled.distribution->devices) {
      if (!member.device.has_subnormals) flushing.push_back(member.name());
    }
  } else if (compiled.candidate.device && !compiled.candidate.device->has_subnormals) {
    flushing.push_back(compiled.candidate.name());
  }
  if (flushing.empty()) return;
  const bool is_mixed = flushing.size() < compiled.device_names().size();
  compiled.log.warn(fmt::format(
      "{} may flush subnormal f32 numbers, those under 1.2e-38, to zero{}",
      fmt::join(flushing, " and "),
      is_mixed ? "; the other devices keep them, so results can depend on the partition" : ""));
}

void log_warnings(const Compiled& compiled, const detail::CircuitData& circuit) {
  warn_of_flushed_subnormals(compiled);
  const Config& config = compiled.config;
  const auto warn = [&](const std::vector<std::string>& warnings) {
    for (const std::string& warning : std::set(warnings.begin(), warnings.end()))
      compiled.log.warn(warning);
  };
  warn(circuit.warnings);
  if (config.check_user_operators) warn(repeated_operators(circuit.host, *compiled.plan));
  if (config.check_legacy_reshape) warn(circuit.legacy_reshapes);
  if (config.check_legacy_buffer_sharing) warn(allocation::find_legacy_sharing(circuit));
  if (config.tune == Tune::full && compiled.plan->circuit.trials.empty() &&
      compiled.candidate.device) {
    compiled.log.warn(
        "there is nothing to tune: tuning needs one device, the optimizer, buffer sharing, and a "
        "step of 1 to 8 kernels with no CPU kernel and no loop");
  }
}

std::string places_of(const Compiled& compiled, PhaseId phase, std::size_t task) {
  if (!compiled.distribution)
    return fmt::format("{} ({})", compiled.candidate.name(), to_string(compiled.candidate.mode));
  std::vector<std::string> names;
  for (std::size_t member = 0; member < compiled.distribution->devices.size(); ++member) {
    if (!compiled.distribution->partitioning.layout.tasks[phase][task][member].is_empty())
      names.push_back(compiled.distribution->devices[member].name());
  }
  return fmt::to_string(fmt::join(names, " + "));
}

std::string list_places(const Compiled& compiled) {
  const optimizer::KernelCircuit& circuit = compiled.plan->circuit;
  const std::string mode = to_string(compiled.candidate.mode);
  std::string text = fmt::format("execution mode {}: {}", mode, compiled.device_name());
  std::set<std::string> listed;
  for (PhaseId id = 0; id < circuit.phases.size(); ++id) {
    for (std::size_t number = 0; number < circuit.phases[id].tasks.size(); ++number) {
      const optimizer::Task& task = circuit.phases[id].tasks[number];
      const std::string name = circuit.name_of(task);
      if (!task.computes() || !circuit.is_in_use(id) || !listed.insert(name).second) continue;
      text += fmt::format(
          "\n  {} runs on {}", name,
          circuit.calls_host(task) ? "the host, as a CPU kernel" : places_of(compiled, id, number));
    }
  }
  return text;
}

std::string list_expressions(const detail::CircuitData& circuit) {
  std::string text = "expressions:";
  const auto add = [&](const std::string& role, const FieldInfo& info, const ir::NodeIds& planes) {
    text += fmt::format("\n  {} {}: {}, of {} nodes  {}", role, info.name, to_string(info.type),
                        needed_by(circuit.graph, planes).size(),
                        circuit.graph.debug_info(planes[0]).place);
  };
  for (const detail::Declaration& field : circuit.declarations) {
    if (field.info.name.empty()) continue;
    add(to_string(field.info.role), field.info,
        field.initial.empty() ? field.planes : field.initial);
    if (!field.next.empty()) add("next", field.info, field.next);
  }
  for (const auto& [name, label] : circuit.labels) add("value", label.info, label.planes);
  return text;
}

}  // namespace

void warn_and_explain(const Compiled& compiled, const detail::CircuitData& circuit) {
  const Log& log = compiled.log;
  const Plan& plan = *compiled.plan;
  log_warnings(compiled, circuit);
  log.explain(Topic::opencl_devices,
              fmt::format("execution-mode {} leads to {}", compiled.config.get("execution-mode"),
                          compiled.device_name()));
  if (!compiled.partition.empty()) log.explain(Topic::opencl_devices, compiled.partition);
  if (log.explains(Topic::user_expressions)) log.print(list_expressions(circuit));
  if (log.explains(Topic::user_operators)) log.print(list_user_operators(plan));
  if (log.explains(Topic::optimizer))
    log.print(describe(plan, plan.circuit.phases[plan.circuit.step_phases[0]].steps_per_launch(),
                       plan.circuit.time_blocking));
  if (log.explains(Topic::kernel_merging)) log.print(list_merges(plan));
  if (log.explains(Topic::opencl_resources)) log.print(list_buffers(plan));
  if (compiled.config.print_optimized) log.print(list_kernels(plan));
  if (compiled.config.report_execution_mode) log.print(list_places(compiled));
}

}  // namespace pinion::actors
