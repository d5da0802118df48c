#include "optimizer/schedule/pass_list.hpp"

#include <fmt/format.h>

#include <array>
#include <pinion/error.hpp>

#include "core/ir/loop.hpp"
#include "optimizer/schedule/residency.hpp"
#include "optimizer/schedule/verify_kernels.hpp"

namespace pinion::optimizer {
namespace {

/// What the passes work on. Those that run once use the members from `circuit` to `parts`.
struct Unit : PassContext {
  PassLog& log;
  const detail::CircuitData* circuit = nullptr;
  Lowered lowered{};
  std::optional<CircuitParts> parts{};
  Candidate candidate{};

  /// The computation that the next pass rewrites.
  Computation& values() {
    if (circuit == nullptr) return candidate.assignments.values;
    return parts ? parts->step.values : lowered.whole;
  }
  /// The name under which a pass observer sees `values`.
  std::string part() const {
    if (circuit == nullptr) return candidate.name;
    return parts ? phase_name(1) : "circuit";
  }
};

struct Pass {
  enum Scope : std::uint8_t { once, each_candidate };
  /// What a pass observer is shown afterwards. Passes that only prepare for the next show nothing.
  enum Shows : std::uint8_t { nothing, nodes, kernels };

  const char* name;
  Scope scope;
  Shows shows;
  void (*run)(Unit&);
  /// Without it, the pass always runs.
  bool (*applies)(const Unit&) = nullptr;
  /// What the pass promises. The driver adds the precision, which every pass must keep.
  ir::Postconditions promises{};
};

bool on_a_device(const Unit& unit) { return unit.has_device(); }

/// Runs a pass on the circuit, and on the body of every loop in it.
void throughout(Unit& unit, const ir::Transform& pass) {
  unit.values() = ir::apply_throughout(unit.values(), pass);
}

/// Whether the circuit, or the body of a loop in it, has a node of this operation.
bool has_op(const Computation& computation, ir::Op op) {
  const ir::Graph& graph = computation.graph;
  for (ir::NodeId id = 0; id < graph.size(); ++id) {
    const ir::Loop* loop = graph.loop_of(id);
    if (graph[id].op == op || (loop != nullptr && has_op(*loop->body, op))) return true;
  }
  return false;
}

template <ir::Op op>
bool on_a_device_with(const Unit& unit) {
  return unit.has_device() && has_op(unit.lowered.whole, op);
}

void adopt(Unit& unit, std::optional<Computation> aligned) {
  if (!aligned) return;
  unit.values() = std::move(*aligned);
  unit.candidate.is_aligned = true;
}

void fuse_and_tile(Unit& unit) {
  Candidate& candidate = unit.candidate;
  // Several steps are worth a launch only if nothing goes through memory between them.
  std::optional<KernelSequence> sequence =
      candidate.steps > 1 ? schedule_in_one_pass(unit.values(), unit.target)
                          : schedule(unit.values(), unit.target, unit.fusion_level());
  candidate.fits = sequence.has_value();
  if (!sequence) return;
  candidate.sequence = std::move(*sequence);
  unit.schedule_loops(candidate.sequence, unit.values().graph, unit, unit.log);
}

void make_resident(Unit& unit) {
  KernelSequence& sequence = unit.candidate.sequence;
  const bool repeats = unit.candidate.steps > 0 || unit.is_in_loop;
  keep_resident(sequence, unit.target, repeats);
  if (unit.candidate.steps != 1 || !is_one_resident_kernel(sequence) ||
      unit.target.max_resident_groups == 1 || unit.fusion_level() != FusionLevel::on_chip)
    return;
  KernelSequence shorter = schedule_for_residency(unit.values(), unit.target);
  unit.schedule_loops(shorter, unit.values().graph, unit, unit.log);
  keep_resident(shorter, unit.target, repeats);
  if (shorter.seconds < sequence.seconds) sequence = std::move(shorter);
}

// clang-format off
constexpr auto passes = std::to_array<Pass>({
    {"lower", Pass::once, Pass::nodes,
     [](Unit& u) { u.lowered = lower(*u.circuit, u.target.precision, !u.options.optimize); }},

    {"choose_methods", Pass::once, Pass::nodes,
     [](Unit& u) {
       throughout(u, [&](const Computation& c) { return choose_methods(c, u.target, u.options); });
     },
     nullptr, {.has_no_choices = true}},

    {"prune_loops", Pass::once, Pass::nothing,
     [](Unit& u) { u.values() = ir::prune_loops(std::move(u.values())); }},

    {"simplify", Pass::once, Pass::nodes,
     [](Unit& u) { throughout(u, simplify); },
     on_a_device, {.has_folded_constants = true}},

    {"find_sweeps", Pass::once, Pass::nothing,
     [](Unit& u) { throughout(u, find_sweeps); },
     on_a_device_with<ir::Op::call>},

    {"expand_places", Pass::once, Pass::nothing,
     [](Unit& u) { throughout(u, expand_places); },
     on_a_device_with<ir::Op::place>},

    {"restore_axes", Pass::once, Pass::nothing,
     [](Unit& u) { throughout(u, restore_axes); },
     on_a_device_with<ir::Op::update>},

    {"fold_reductions", Pass::once, Pass::nothing,
     [](Unit& u) {
       throughout(u, [&](const Computation& c) { return fold_reductions(c, u.target); });
     },
     on_a_device_with<ir::Op::reduce>},

    {"contract", Pass::once, Pass::nodes,
     [](Unit& u) { throughout(u, contract); },
     [](const Unit& u) { return u.has_device() && u.target.has_fma; }},

    {"hoist", Pass::once, Pass::nodes,
     [](Unit& u) {
       u.parts = hoist(u.lowered, u.optimizes() ? std::optional(plane_read_instructions) : std::nullopt);
     },
     nullptr, {.has_no_tables = true}},

    {"carry", Pass::each_candidate, Pass::nodes,
     [](Unit& u) {
       Candidate& c = u.candidate;
       c.assignments = carry(c.assignments, c.carried, c.carry_registers);
     },
     [](const Unit& u) { return !u.candidate.carried.empty(); }},

    {"unroll", Pass::each_candidate, Pass::nodes,
     [](Unit& u) {
       const Candidate& c = u.candidate;
       u.values() = unroll(c.assignments, c.steps, c.samples);
     },
     [](const Unit& u) { return u.candidate.steps > 1 || !u.candidate.samples.roots.empty(); }},

    {"remove_delays", Pass::each_candidate, Pass::nothing,
     [](Unit& u) { u.candidate.buffer_swaps = remove_delays(u.candidate.assignments, u.candidate.formats); },
     [](const Unit& u) { return u.candidate.steps > 0 && !u.is_in_loop; }},

    {"isolate_reductions", Pass::each_candidate, Pass::nothing,
     [](Unit& u) { u.values() = isolate_reductions(u.values()); },
     [](const Unit& u) { return u.fusion_level() == FusionLevel::pointwise; }},

    {"fuse_restrictions", Pass::each_candidate, Pass::nodes,
     [](Unit& u) { adopt(u, fuse_restrictions(u.values())); },
     [](const Unit& u) { return u.candidate.aligns && u.candidate.steps == 1 && !u.options.is_divided; }},

    {"inline_loads", Pass::each_candidate, Pass::nodes,
     [](Unit& u) { u.values() = inline_loads(u.values(), {u.candidate.aligns, u.candidate.steps > 1}); },
     [](const Unit& u) { return u.optimizes(); }},

    {"align_domains", Pass::each_candidate, Pass::nodes,
     [](Unit& u) { adopt(u, align_domains(u.values())); },
     [](const Unit& u) { return u.candidate.aligns; }},

    {"expand_updates", Pass::each_candidate, Pass::nothing,
     [](Unit& u) { expand_updates(u.values()); },
     on_a_device, {.has_no_updates = true}},

    {"split_reductions", Pass::each_candidate, Pass::nodes,
     [](Unit& u) { u.values() = split_reductions(u.values(), u.target); },
     on_a_device, {.has_blocked_reductions = true}},

    {"separate_loops", Pass::each_candidate, Pass::nothing,
     [](Unit& u) { separate_loops(u.values()); },
     on_a_device},

    {"apply_formats", Pass::each_candidate, Pass::nothing,
     [](Unit& u) { apply_formats(u.values(), u.candidate.formats); }},

    {"separate_roots", Pass::each_candidate, Pass::nothing,
     [](Unit& u) { separate_roots(u.candidate.assignments, u.candidate.formats); },
     nullptr, {.has_distinct_roots = true}},

    // Tiling is part of this pass, since the cost of the best tiles decides how deeply to fuse.
    {"fuse", Pass::each_candidate, Pass::kernels, fuse_and_tile,
     nullptr, {.has_no_choices = true}},

    {"keep_resident", Pass::each_candidate, Pass::nothing,
     make_resident,
     [](const Unit& u) {
       return u.candidate.may_be_resident && u.optimizes() && u.options.resident_kernels &&
              !u.options.is_divided && u.target.max_resident_groups > 0;
     }},
});
// clang-format on

void verify_after(const Pass& pass, Unit& unit) {
  ir::Postconditions promised = pass.promises;
  promised.real_type = ir::real_type(unit.target.precision);
  try {
    ir::verify(unit.values().graph, unit.values().roots, promised);
    if (pass.shows == Pass::kernels)
      verify_kernels(unit.values(), unit.candidate.sequence.kernels, promised);
  } catch (const Error& error) {
    throw Error(fmt::format("a fault of Pinion's compiler, after the pass {} on {}: {}", pass.name,
                            unit.part(), error.what()));
  }
}

void run_passes(Pass::Scope scope, Unit& unit) {
  PassLog& log = unit.log;
  for (const Pass& pass : passes) {
    if (pass.scope != scope || (pass.applies != nullptr && !pass.applies(unit))) continue;
    pass.run(unit);
    if (!unit.candidate.fits) return;
    if (unit.options.verifies) verify_after(pass, unit);
    if (pass.shows == Pass::nodes) log.show(pass.name, unit.part(), unit.values());
    if (pass.shows == Pass::kernels)
      log.show(pass.name, unit.part(), unit.candidate.sequence.kernels);
  }
}

}  // namespace

std::vector<CircuitParts> run_circuit_passes(const detail::CircuitData& circuit,
                                             const PassContext& context, PassLog& log) {
  Unit unit{context, log, &circuit};
  run_passes(Pass::once, unit);
  std::vector<CircuitParts> all;
  all.push_back(std::move(*unit.parts));
  if (!context.optimizes() || all[0].registers.size() == unit.lowered.registers.size()) return all;
  CircuitParts recomputing = hoist(unit.lowered, memory_bound_instructions);
  if (recomputing.step.values.graph.size() != all[0].step.values.graph.size())
    all.push_back(std::move(recomputing));
  return all;
}

Candidate run_candidate_passes(Candidate candidate, const PassContext& context, PassLog& log) {
  Unit unit{context, log};
  unit.candidate = std::move(candidate);
  run_passes(Pass::each_candidate, unit);
  return std::move(unit.candidate);
}

}  // namespace pinion::optimizer
