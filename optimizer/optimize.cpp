#include "optimizer/optimize.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <unordered_map>

#include "optimizer/passes/lower.hpp"
#include "optimizer/passes/passes.hpp"
#include "optimizer/schedule/assembler.hpp"
#include "optimizer/schedule/time_blocking.hpp"

namespace pinion::optimizer {
namespace {

using ir::NodeId;
using ir::NodeIds;

/// Values to compute in one phase, and where each goes.
struct Assignments {
  Computation values{};
  RegisterIds destinations{};

  void add(const ir::Graph& from, const NodeIds& nodes, const RegisterIds& registers) {
    const NodeIds copies = rewrite_into(values.graph, from, nodes);
    values.roots.insert(values.roots.end(), copies.begin(), copies.end());
    destinations.insert(destinations.end(), registers.begin(), registers.end());
  }
};

/// Runs the passes, in this order: lower, choose_methods, simplify, contract, hoist, carry, unroll,
/// and for each phase those of `schedule`.
class Optimizer {
 public:
  Optimizer(const detail::CircuitData& circuit, const Target& target, const Options& options)
      : target_(target),
        options_(options),
        optimizes_(options.optimize && target.schedule_kind != ScheduleKind::host),
        lowered_(lower(circuit, !options.optimize)) {
    result_.target = target;
    result_.registers = lowered_.registers;
    Computation& whole = lowered_.whole;
    log_.after("lower", whole);
    log_.after("choose_methods", whole = choose_methods(whole, target, options));
    if (target.schedule_kind != ScheduleKind::host) {
      log_.after("simplify", whole = simplify(whole, target.precision));
      log_.after("contract", whole = contract(whole));
    }
    initial_.add(whole.graph, lowered_.initial.of(whole), lowered_.initialised);
    hoist();
    step_ = {with_hoisted(lowered_.next.of(whole)), lowered_.changing};
    log_.begin(phase_name(1));
    log_.after("hoist", step_.next);
    single_ = schedule_step(step_, target_, depth(), log_);
    add_ports(circuit.host);
    const bool has_ports = !result_.sensors.empty() || !result_.actuators.empty();
    obstacle_ = has_ports ? "a sensor or an actuator needs every time" : find_obstacle(step_);
    if (optimizes_) carry_if_faster();
  }

  KernelCircuit finish() {
    add_phase("initialise", initial_);
    add_phase("refresh", refresh_);
    add_phase("prime", carried_);
    add_advances();
    add_probes();
    return std::move(result_);
  }

 private:
  FusionLevel depth() const {
    if (!optimizes_) return FusionLevel::none;
    return options_.local_memory_merging ? FusionLevel::on_chip : FusionLevel::pointwise;
  }

  void hoist() {
    const auto& [graph, roots] = lowered_.whole;
    NodeIds kept = optimizes_ ? find_hoistable(graph, lowered_.next.of(lowered_.whole)) : NodeIds{};
    // A table is uploaded once, whichever later phase reads it.
    const NodeIds later(roots.begin(),
                        roots.begin() + static_cast<std::ptrdiff_t>(lowered_.initial.first));
    std::ranges::copy_if(needed_by(graph, later), std::back_inserter(kept),
                         [&graph = graph](NodeId id) { return graph[id].op == ir::Op::table; });
    for (const ir::Variability variability :
         {ir::Variability::never, ir::Variability::on_request}) {
      NodeIds nodes;
      RegisterIds registers;
      for (NodeId id : kept) {
        if (graph[id].variability != variability || hoisted_.contains(id)) continue;
        nodes.push_back(id);
        registers.push_back(assembler_.add_register(graph[id].shape, Register::lasting));
      }
      if (variability == ir::Variability::never) {
        initial_.add(graph, nodes, registers);
      } else {
        refresh_ = {with_hoisted(nodes), registers};
      }
      for (std::size_t k = 0; k < nodes.size(); ++k) hoisted_[nodes[k]] = registers[k];
    }
  }

  /// Nodes of the whole circuit, reading from their registers what has been hoisted so far.
  Computation with_hoisted(const NodeIds& nodes) const {
    const ir::Graph& from = lowered_.whole.graph;
    const auto is_hoisted = [&](NodeId id) { return hoisted_.contains(id); };
    const auto as_input = [&](ir::Graph& into, NodeId id, const NodeIds&) -> std::optional<NodeId> {
      if (!is_hoisted(id)) return std::nullopt;
      return into.input(hoisted_.at(id), from[id].shape, from[id].variability);
    };
    Computation part;
    part.roots = rewrite_into(part.graph, from, nodes, as_input, is_hoisted);
    return part;
  }

  void add_ports(const detail::HostCode& host) {
    // One value with the function, and one in each of the two batches in flight.
    constexpr std::uint32_t actuator_slots = 3;
    const auto port = [&](std::size_t field, std::size_t carried, Channel channel,
                          bool is_pipelined) {
      channel.type = lowered_.fields[field].info.type;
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
    const NodeIds reductions = find_carriable(step_);
    if (reductions.empty()) return;
    RegisterIds slots(reductions.size());
    std::iota(slots.begin(), slots.end(), result_.registers.size());
    const Step longer = carry(step_, reductions, slots);
    log_.after("carry", longer.next);
    TimeBlock carried = schedule_step(longer, target_, depth(), log_);
    if (carried.scheduled.seconds > 0.97 * single_.scheduled.seconds) return;
    single_ = std::move(carried);
    for (NodeId id : reductions)
      assembler_.add_register(step_.next.graph[id].shape, Register::lasting);
    carried_.add(step_.next.graph, reductions, slots);
  }

  std::string why_not_blocked(bool none_fits) const {
    if (!optimizes_) return "the optimizer is off";
    if (!options_.local_memory_merging) return "local-memory-merging is off";
    if (options_.max_steps == 1) return "steps-per-launch is 1";
    if (obstacle_) return *obstacle_;
    if (!none_fits) return "more would not be faster";
    return is_too_long(step_, 2, target_) ? "two steps would take too long to compile"
                                          : "two steps do not fit on chip";
  }

  void add_advances() {
    std::vector<TimeBlock> all;
    if (depth() == FusionLevel::on_chip && !obstacle_)
      all = schedule_blocks(step_, options_.max_steps, target_, log_);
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
      result_.step_phases.push_back(add_advance(block));
      longest = (block.steps + 1) / 2;
    }
    result_.step_phases.push_back(add_advance(single_));

    const TimeBlock& chosen = is_blocked ? *best : single_;
    // A rehearsal must not call the user's functions.
    if (optimizes_ && !result_.phases.back().calls_host) add_trials(all);
    log_.begin(phase_name(chosen.steps));
    log_.after("choose_steps", chosen.scheduled.kernels);
  }

  void add_trials(std::vector<TimeBlock> all) {
    all.push_back(single_);
    for (const TimeBlock& trial : promising_variants(all, target_, options_.max_trials))
      result_.trials.push_back(add_advance(trial));
  }

  PhaseId add_advance(const TimeBlock& advance) {
    RegisterIds destinations;
    std::vector<BufferSwap> buffer_swaps = advance.passed_on;
    for (RegisterId state : advance.computed) {
      destinations.push_back(assembler_.next_register(state));
      buffer_swaps.push_back({state, destinations.back()});
    }
    const PhaseId id =
        assembler_.add_phase(phase_name(advance.steps), advance.scheduled, destinations);
    result_.phases[id].steps = advance.steps;
    result_.phases[id].buffer_swaps = std::move(buffer_swaps);
    result_.phases[id].expected_seconds = advance.scheduled.seconds;
    return id;
  }

  void add_probes() {
    result_.fields = lowered_.fields;
    for (std::size_t k = 0; k < result_.fields.size(); ++k) {
      NamedField& field = result_.fields[k];
      if (field.info.role != FieldRole::probe) continue;
      Assignments probe{with_hoisted(lowered_.values[k].of(lowered_.whole))};
      for (NodeId root : probe.values.roots) {
        probe.destinations.push_back(
            assembler_.add_register(probe.values.graph[root].shape, Register::temporary));
      }
      field.observe = add_phase("probe_" + field.info.name, probe);
      field.planes = result_.phases.back().results = probe.destinations;
    }
  }

  PhaseId add_phase(const std::string& name, const Assignments& assignments) {
    log_.begin(name);
    return assembler_.add_phase(name, schedule(assignments.values, target_, depth(), log_),
                                assignments.destinations);
  }

  const Target& target_;
  const Options& options_;
  bool optimizes_;
  PassLog log_{options_.observer};
  Lowered lowered_;
  KernelCircuit result_;
  Assembler assembler_{result_};
  std::unordered_map<NodeId, RegisterId> hoisted_;
  Assignments initial_;
  Assignments refresh_;
  Assignments carried_;
  Step step_;
  TimeBlock single_;
  std::optional<std::string> obstacle_;
};

}  // namespace

KernelCircuit optimize(const detail::CircuitData& circuit, const Target& target,
                       const Options& options) {
  return Optimizer(circuit, target, options).finish();
}

}  // namespace pinion::optimizer
