#include "optimizer/optimize.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "optimizer/schedule/loops.hpp"
#include "optimizer/schedule/obstacles.hpp"
#include "optimizer/schedule/recording.hpp"

namespace pinion::optimizer {
namespace {

using ir::NodeId;

/// Whether the host takes part in every step.
bool needs_each_time(const detail::HostCode& host, const CircuitParts& parts) {
  return !host.actuators.empty() || host.sensors.size() > parts.rings.size();
}

/// Assembles the phases of a kernel circuit.
class Optimizer {
 public:
  Optimizer(const detail::CircuitData& circuit, const Target& target, const Options& options)
      : circuit_(circuit), context_{target, options, schedule_loops}, log_(options.observer) {
    std::vector<CircuitParts> hoistings = run_circuit_passes(circuit, context_, log_);
    needs_each_time_ = needs_each_time(circuit.host, hoistings[0]);
    choice_ = choose_steps(std::move(hoistings), needs_each_time_, context_, log_);
    result_.target = target;
    result_.max_iterations = options.max_iterations;
    result_.registers = parts_.registers;
  }

  KernelCircuit finish() {
    assembler_.emplace(result_, needs_each_time_ ? 1 : context_.options.max_steps);
    add_ports();
    assembler_->add_phase(scheduled({"initialise", std::move(parts_.initial)}));
    assembler_->add_phase(scheduled({"refresh", std::move(parts_.refresh)}));
    assembler_->add_phase(scheduled({"prime", std::move(choice_.carried)}));
    add_step_phases();
    add_probes();
    explain();
    if (!context_.options.is_divided)
      add_recordings(result_, *assembler_, choice_, circuit_.recorded, context_, log_);
    return std::move(result_);
  }

 private:
  /// Returns the format of each plane of a field. A probe keeps that of the value that it shows.
  std::vector<NumberFormat> formats_of(std::size_t field) const {
    std::vector<NumberFormat> formats;
    for (RegisterId plane : parts_.fields[field].planes)
      formats.push_back(result_.registers[plane].format);
    const auto& [graph, roots] = parts_.probes[field];
    for (NodeId root : roots) {
      const auto* input = std::get_if<ir::Input>(&graph[root].payload);
      formats.push_back(input != nullptr ? result_.registers[input->slot].format
                                         : graph[root].format);
    }
    return formats;
  }

  Candidate scheduled(Candidate candidate) {
    candidate.formats = RegisterFormats(result_.registers);
    return run_candidate_passes(std::move(candidate), context_, log_);
  }

  void add_ports() {
    // One value with the function, and one in each of the two batches in flight.
    constexpr std::uint32_t actuator_slots = 3;
    const auto port = [&](std::size_t field, std::size_t carried, Channel channel,
                          bool is_pipelined) {
      channel.type = parts_.fields[field].info.type;
      channel.formats = formats_of(carried);
      return Port{static_cast<std::uint32_t>(field), static_cast<std::uint32_t>(carried),
                  assembler_->add_channel(channel), is_pipelined};
    };
    for (const auto& [field, source] : circuit_.host.sensors) {
      Port& added = result_.sensors.emplace_back(
          port(field, field, {{}, source.encoding, true, source.buffers}, source.pipelined));
      if (needs_each_time_) continue;
      added.is_pipelined = false;
      added.rings = parts_.rings.at(field);
      added.ring_rows = result_.registers[added.rings[0]].shape[0];
    }
    for (const auto& [field, delivered, sink] : circuit_.host.actuators)
      result_.actuators.push_back(
          port(field, delivered, {{}, sink.encoding, false, actuator_slots}, sink.pipelined));
  }

  void add_step_phases() {
    for (const TimeBlock& block : choice_.chosen)
      result_.step_phases.push_back(assembler_->add_phase(block));
    result_.step_phases.push_back(assembler_->add_phase(choice_.single));
    // A timing run must not call the user's functions, and the time of a loop depends on its data.
    const Phase& single = result_.phases.back();
    if (context_.optimizes() && !single.calls_host && !single.has_loops())
      add_trials(choice_.blocks);
    log_.show("choose_steps", choice_.fastest().name, choice_.fastest().sequence.kernels);
  }

  void add_trials(std::vector<TimeBlock> all) {
    all.push_back(choice_.single);
    for (const TimeBlock& trial :
         promising_variants(all, context_.target, context_.options.max_trials))
      result_.trials.push_back(assembler_->add_phase(trial));
  }

  void explain() {
    result_.time_blocking = explain_time_blocking(choice_, context_);
    if (choice_.chosen.empty() && result_.phases[result_.step_phases[0]].repeats > 1)
      result_.time_blocking.insert(0, "a resident kernel takes them one by one, because ");
    for (Advice advice : choice_.obstacles) {
      advice.cause += " needs a whole grid in memory at every step";
      result_.advice.push_back(std::move(advice));
    }
    if (const auto advice = find_many_scatters(parts_.step.values))
      result_.advice.push_back(*advice);
    if (!needs_each_time_ || context_.fusion_level() != FusionLevel::on_chip) return;
    result_.time_blocking = "a sensor or an actuator needs every time";
    const auto name_of = [&](const Port& port) { return result_.fields[port.field].info.name; };
    for (const Port& port : result_.actuators)
      result_.advice.push_back(
          {{},
           fmt::format("the actuator '{}' is called after every step", name_of(port)),
           "unless it steers the simulation, subscribe to the field instead"});
    for (std::size_t k = 0; k < result_.sensors.size(); ++k) {
      if (can_read_ahead(circuit_, circuit_.host.sensors[k])) continue;
      result_.advice.push_back(
          {{},
           fmt::format("the sensor '{}' is read before every step", name_of(result_.sensors[k])),
           fmt::format("frames of at most {} numbers are read ahead from a file, or from a Sensor "
                       "with reads_ahead",
                       max_ring_frame)});
    }
  }

  void add_probes() {
    result_.fields = parts_.fields;
    for (std::size_t k = 0; k < result_.fields.size(); ++k) {
      NamedField& field = result_.fields[k];
      if (field.info.role != FieldRole::probe) continue;
      Candidate probe{"probe_" + field.info.name, {parts_.probes[k]}};
      const auto& [graph, roots] = probe.assignments.values;
      for (const NumberFormat& format : formats_of(k))
        field.planes.push_back(assembler_->add_register(graph[roots[field.planes.size()]].shape,
                                                        Register::temporary, format));
      probe.assignments.destinations = field.planes;
      probe.may_be_resident = !calls_host(probe.assignments.values);
      field.observe = assembler_->add_phase(scheduled(std::move(probe)));
      result_.phases.back().results = field.planes;
    }
  }

  const detail::CircuitData& circuit_;
  PassContext context_;
  PassLog log_;
  bool needs_each_time_ = false;
  StepChoice choice_;
  CircuitParts& parts_ = choice_.parts;
  KernelCircuit result_;
  std::optional<Assembler> assembler_;
};

}  // namespace

KernelCircuit optimize(const detail::CircuitData& circuit, const Target& target,
                       const Options& options) {
  return Optimizer(circuit, target, options).finish();
}

}  // namespace pinion::optimizer
