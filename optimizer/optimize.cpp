#include "optimizer/optimize.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "optimizer/schedule/assembler.hpp"
#include "optimizer/schedule/time_blocking.hpp"

namespace pinion::optimizer {
namespace {

using ir::NodeId;
using ir::NodeIds;

/// Chooses among candidate schedules, and assembles the phases of a kernel circuit from them.
class Optimizer {
 public:
  Optimizer(const detail::CircuitData& circuit, const Target& target, const Options& options)
      : context_{target, options},
        log_(options.observer),
        parts_(run_circuit_passes(circuit, context_, log_)),
        single_(scheduled({phase_name(1), parts_.step, 1})) {
    result_.target = target;
    result_.registers = parts_.registers;
    add_ports(circuit.host);
    const bool has_ports = !result_.sensors.empty() || !result_.actuators.empty();
    obstacle_ = has_ports ? "a sensor or an actuator needs every time" : find_obstacle(parts_.step);
    if (context_.optimizes()) carry_if_faster();
  }

  KernelCircuit finish() {
    assembler_.add_phase(scheduled({"initialise", std::move(parts_.initial)}));
    assembler_.add_phase(scheduled({"refresh", std::move(parts_.refresh)}));
    assembler_.add_phase(scheduled({"prime", std::move(carried_)}));
    add_step_phases();
    add_probes();
    return std::move(result_);
  }

 private:
  Candidate scheduled(Candidate candidate) {
    return run_candidate_passes(std::move(candidate), context_, log_);
  }

  void add_ports(const detail::HostCode& host) {
    // One value with the function, and one in each of the two batches in flight.
    constexpr std::uint32_t actuator_slots = 3;
    const auto port = [&](std::size_t field, std::size_t carried, Channel channel,
                          bool is_pipelined) {
      channel.type = parts_.fields[field].info.type;
      return Port{static_cast<std::uint32_t>(field), static_cast<std::uint32_t>(carried),
                  assembler_.add_channel(channel), is_pipelined};
    };
    for (const auto& [field, source] : host.sensors)
      result_.sensors.push_back(
          port(field, field, {{}, source.encoding, true, source.buffers}, source.pipelined));
    for (const auto& [field, delivered, sink] : host.actuators)
      result_.actuators.push_back(
          port(field, delivered, {{}, sink.encoding, false, actuator_slots}, sink.pipelined));
  }

  void carry_if_faster() {
    const NodeIds reductions = find_carriable(parts_.step);
    if (reductions.empty()) return;
    RegisterIds slots(reductions.size());
    std::iota(slots.begin(), slots.end(), result_.registers.size());
    TimeBlock carried = scheduled({phase_name(1), parts_.step, 1, reductions, slots});
    if (carried.sequence.seconds > 0.97 * single_.sequence.seconds) return;
    single_ = std::move(carried);
    for (NodeId id : reductions)
      assembler_.add_register(parts_.step.values.graph[id].shape, Register::lasting);
    carried_.add(parts_.step.values.graph, reductions, slots);
  }

  std::string why_not_blocked(bool none_fits) const {
    if (!context_.optimizes()) return "the optimizer is off";
    if (!context_.options.local_memory_merging) return "local-memory-merging is off";
    if (context_.options.max_steps == 1) return "steps-per-launch is 1";
    if (obstacle_) return *obstacle_;
    if (!none_fits) return "more would not be faster";
    return is_too_long(parts_.step, 2, context_.target) ? "two steps would take too long to compile"
                                                        : "two steps do not fit on chip";
  }

  void add_step_phases() {
    std::vector<TimeBlock> all;
    if (context_.fusion_level() == FusionLevel::on_chip && !obstacle_)
      all = schedule_blocks(parts_.step, context_, log_);
    // The estimates are rough, so a block must promise a clear gain.
    const auto pays = [&](const TimeBlock& block) {
      return block.seconds_per_step() < 0.85 * single_.seconds_per_step();
    };
    const auto best = std::ranges::min_element(all, {}, &TimeBlock::seconds_per_step);
    const bool is_blocked = best != all.end() && pays(*best);
    result_.time_blocking = is_blocked ? "chosen by the cost model" : why_not_blocked(all.empty());

    // Shorter blocks take what is left of a count. They are built only when a run needs them.
    std::int64_t longest = is_blocked ? best->steps : 0;
    for (const TimeBlock& block : all | std::views::reverse) {
      if (block.steps > longest || !pays(block)) continue;
      result_.step_phases.push_back(assembler_.add_phase(block));
      longest = (block.steps + 1) / 2;
    }
    result_.step_phases.push_back(assembler_.add_phase(single_));

    const TimeBlock& chosen = is_blocked ? *best : single_;
    // A timing run must not call the user's functions.
    if (context_.optimizes() && !result_.phases.back().calls_host) add_trials(all);
    log_.show("choose_steps", chosen.name, chosen.sequence.kernels);
  }

  void add_trials(std::vector<TimeBlock> all) {
    all.push_back(single_);
    for (const TimeBlock& trial :
         promising_variants(all, context_.target, context_.options.max_trials))
      result_.trials.push_back(assembler_.add_phase(trial));
  }

  void add_probes() {
    result_.fields = parts_.fields;
    for (std::size_t k = 0; k < result_.fields.size(); ++k) {
      NamedField& field = result_.fields[k];
      if (field.info.role != FieldRole::probe) continue;
      Assignments probe{std::move(parts_.probes[k])};
      for (NodeId root : probe.values.roots) {
        probe.destinations.push_back(
            assembler_.add_register(probe.values.graph[root].shape, Register::temporary));
      }
      field.planes = probe.destinations;
      field.observe =
          assembler_.add_phase(scheduled({"probe_" + field.info.name, std::move(probe)}));
      result_.phases.back().results = field.planes;
    }
  }

  PassContext context_;
  PassLog log_;
  CircuitParts parts_;
  /// The fastest candidate for one step.
  TimeBlock single_;
  /// The reductions that `single_` carries, which the phase "prime" computes for the first step.
  Assignments carried_;
  /// Why a launch cannot take several steps, if something in the circuit prevents it.
  std::optional<std::string> obstacle_;
  KernelCircuit result_;
  Assembler assembler_{result_};
};

}  // namespace

KernelCircuit optimize(const detail::CircuitData& circuit, const Target& target,
                       const Options& options) {
  return Optimizer(circuit, target, options).finish();
}

}  // namespace pinion::optimizer
