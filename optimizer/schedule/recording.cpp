#include "optimizer/schedule/recording.hpp"

#include <fmt/format.h>

#include "core/fields/planes.hpp"
#include "optimizer/schedule/obstacles.hpp"

namespace pinion::optimizer {
namespace {

using ir::NodeId;
using FieldNumbers = std::vector<std::uint32_t>;

/// Each recorded plane is an argument for each step of a block, so they cannot be many.
constexpr std::size_t max_recorded_planes = 64;

class RecordingPlanner {
 public:
  RecordingPlanner(KernelCircuit& circuit, Assembler& assembler, const StepChoice& choice,
                   const PassContext& context, PassLog& log)
      : circuit_(circuit), assembler_(assembler), choice_(choice), context_(context), log_(log) {}

  void plan_for(const std::map<std::string, std::int64_t>& recorded) {
    FieldNumbers fields;
    for (std::uint32_t field = 0; field < circuit_.fields.size(); ++field) {
      const std::string& name = circuit_.fields[field].info.name;
      // Rare samples cut few launches short.
      if (!recorded.contains(name) || recorded.at(name) >= 4 * longest_launch_) continue;
      if (can_record(field, true)) fields.push_back(field);
    }
    if (fields.empty() || add_phases(fields)) return;
    for (const std::uint32_t field : fields) {
      const Computation values = values_of({field});
      advise(field, {values.graph.debug_info(values.roots[0]).place,
                     "the cost of taking it within one", "record it less often"});
    }
  }

  void plan_for_any() {
    FieldNumbers all;
    FieldNumbers without_reductions;
    for (std::uint32_t field = 0; field < circuit_.fields.size(); ++field) {
      const FieldInfo& info = circuit_.fields[field].info;
      if (info.name.empty() || info.role == FieldRole::param ||
          !can_record(field, is_cheap_to_store(field)))
        continue;
      all.push_back(field);
      const Computation values = values_of({field});
      const auto reduces = [&](NodeId id) { return values.graph[id].op == ir::Op::reduce; };
      if (std::ranges::none_of(needed_by(values.graph, values.roots), reduces))
        without_reductions.push_back(field);
    }
    add_phases(without_reductions);
    if (all != without_reductions) add_phases(all);
  }

 private:
  /// Returns whether a launch can take a field's samples. If not, and `advises`, the advice says
  /// why.
  bool can_record(std::uint32_t field, bool advises) {
    const std::vector<Advice> obstacles = obstacles_to(field);
    for (const Advice& advice : obstacles) {
      if (advises) advise(field, advice);
    }
    return obstacles.empty();
  }

  void advise(std::uint32_t field, Advice advice) {
    advice.cause = fmt::format("each sample of '{}' ends a launch, because of {}",
                               circuit_.fields[field].info.name, advice.cause);
    circuit_.advice.push_back(std::move(advice));
  }

  bool is_cheap_to_store(std::uint32_t field) const {
    constexpr std::int64_t always_small = 1024;
    const FieldType& type = circuit_.fields[field].info.type;
    const Shape shape = plane_shape(type);
    return plane_count(type) <= max_recorded_planes &&
           (is_small(shape, grid_cells_) ||
            (!is_blocked() && element_count(shape) <= always_small));
  }

  Computation values_of(const FieldNumbers& fields) const {
    Computation all;
    for (std::uint32_t field : fields) {
      const Computation& probe = choice_.parts.probes[field];
      std::ranges::copy(rewrite_into(all.graph, probe.graph, probe.roots),
                        std::back_inserter(all.roots));
      if (!probe.roots.empty()) continue;
      for (RegisterId plane : circuit_.fields[field].planes)
        all.roots.push_back(all.graph.input(plane, ir::real_type(context_.target.precision),
                                            circuit_.registers[plane].shape,
                                            ir::Variability::each_step));
    }
    return all;
  }

  Computation on_chip(const Computation& values) const {
    return sample_on_chip(inline_loads(values, {true, true}), context_.target, grid_cells_);
  }

  std::vector<Advice> obstacles_to(std::uint32_t field) const {
    const Computation values = values_of({field});
    if (!is_cheap_to_store(field))
      return {{values.graph.debug_info(values.roots[0]).place, "its size",
               "record it less often, or record a slice of it"}};
    const auto is_call = [&](NodeId id) { return values.graph[id].op == ir::Op::call; };
    if (!is_blocked() && std::ranges::none_of(needed_by(values.graph, values.roots), is_call))
      return {};
    return find_sample_obstacles(on_chip(values), grid_cells_);
  }

  bool is_blocked() const { return !choice_.chosen.empty(); }

  /// Estimates a step that takes a launch of its own, and the probes that follow it.
  double unblocked_seconds(const FieldNumbers& fields) const {
    double seconds = choice_.single.seconds_per_step();
    for (const std::uint32_t field : fields) seconds += circuit_.seconds_to_read(field);
    return seconds;
  }

  /// Returns false if no phase that records these fields would be faster than probing them.
  bool add_phases(const FieldNumbers& fields) {
    const Computation values = values_of(fields);
    if (fields.empty() || values.roots.size() > max_recorded_planes) return false;
    const auto time_blocks = [&](const Candidate& wanted) {
      return choose_blocks(schedule_blocks(wanted, context_, log_), unblocked_seconds(fields));
    };
    const auto resident_step = [&](const Candidate& wanted) {
      std::vector<TimeBlock> single{run_candidate_passes(wanted, context_, log_)};
      if (!is_one_resident_kernel(single[0].sequence)) single.clear();
      return single;
    };
    const bool has_blocks = is_blocked() && add_phases(fields, choice_.wanted_for_blocks(),
                                                       on_chip(values), time_blocks);
    return add_phases(fields, choice_.wanted, values, resident_step) || has_blocks;
  }

  /// Adds the phases that `schedule` makes of a step with these samples. Returns false if it makes
  /// none.
  template <class Schedule>
  bool add_phases(const FieldNumbers& fields, Candidate wanted, Computation samples,
                  const Schedule& schedule) {
    wanted.name += "_recording";
    wanted.samples = std::move(samples);
    std::vector<Register> registers = circuit_.registers;
    Assignments hoisted = hoist_from(wanted.samples, registers);
    wanted.formats = RegisterFormats(registers);
    const std::vector<TimeBlock> blocks = schedule(wanted);
    if (blocks.empty()) return false;

    circuit_.registers = std::move(registers);
    RecordingPhases phases{fields};
    phases.refresh = assembler_.add_phase(run_candidate_passes(
        {"refresh_recording", std::move(hoisted), wanted.formats}, context_, log_));
    for (const TimeBlock& block : blocks) phases.step_phases.push_back(assembler_.add_phase(block));
    circuit_.recordings.push_back(std::move(phases));
    return true;
  }

  KernelCircuit& circuit_;
  Assembler& assembler_;
  const StepChoice& choice_;
  const PassContext& context_;
  PassLog& log_;
  std::int64_t longest_launch_ = circuit_.phases[circuit_.step_phases[0]].steps_per_launch();
  std::int64_t grid_cells_ =
      largest_domain(choice_.parts.step.values.graph, choice_.parts.step.values.roots);
};

}  // namespace

void add_recordings(KernelCircuit& circuit, Assembler& assembler, const StepChoice& choice,
                    const std::optional<std::map<std::string, std::int64_t>>& recorded,
                    const PassContext& context, PassLog& log) {
  if (circuit.phases[circuit.step_phases[0]].steps_per_launch() == 1) return;
  RecordingPlanner planner(circuit, assembler, choice, context, log);
  recorded ? planner.plan_for(*recorded) : planner.plan_for_any();
}

}  // namespace pinion::optimizer
