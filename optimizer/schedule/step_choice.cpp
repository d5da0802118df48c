#include "optimizer/schedule/step_choice.hpp"

#include <fmt/format.h>

#include <numeric>

#include "optimizer/schedule/observers.hpp"
#include "optimizer/schedule/obstacles.hpp"

namespace pinion::optimizer {
namespace {

/// Makes `wanted` the choice's single step if it takes less than this fraction of the time.
bool adopt_if_faster(StepChoice& choice, Candidate wanted, double fraction,
                     const PassContext& context, PassLog& log) {
  TimeBlock single = run_candidate_passes(wanted, context, log);
  if (single.sequence.seconds >= fraction * choice.single.sequence.seconds) return false;
  choice.wanted = std::move(wanted);
  choice.single = std::move(single);
  return true;
}

void carry_if_faster(StepChoice& choice, const PassContext& context, PassLog& log) {
  const ir::Graph& graph = choice.parts.step.values.graph;
  Candidate wanted = choice.wanted;
  wanted.carried = find_carriable(choice.parts.step);
  if (wanted.carried.empty()) return;
  wanted.carry_registers.resize(wanted.carried.size());
  std::iota(wanted.carry_registers.begin(), wanted.carry_registers.end(),
            choice.parts.registers.size());
  if (!adopt_if_faster(choice, wanted, 0.97, context, log)) return;
  for (ir::NodeId id : wanted.carried) choice.parts.registers.push_back({graph[id].shape});
  choice.carried.add(graph, wanted.carried, wanted.carry_registers);
}

void add_blocks(StepChoice& choice, const PassContext& context, PassLog& log) {
  choice.blocks = schedule_blocks(choice.wanted_for_blocks(), context, log);
  choice.chosen = choose_blocks(choice.blocks, choice.single.seconds_per_step());
}

/// Returns whether time blocks pay although the step has obstacles, because only observers do.
bool block_with_observers(StepChoice& choice, const PassContext& context, PassLog& log) {
  if (choice.obstacles.empty() || context.is_in_loop || context.options.is_divided) return false;
  choice.with_observers =
      observe_on_chip(choice.parts.step, choice.single.assignments, context.target);
  if (!choice.with_observers) return false;
  add_blocks(choice, context, log);
  if (choice.chosen.empty()) {
    choice.with_observers.reset();
    choice.blocks.clear();
    return false;
  }
  choice.obstacles.clear();
  return true;
}

StepChoice choose_for(CircuitParts parts, bool needs_each_time, const PassContext& context,
                      PassLog& log) {
  const bool is_on_chip = context.fusion_level() == FusionLevel::on_chip;
  StepChoice choice{std::move(parts)};
  choice.wanted = {.name = context.is_in_loop ? phase_name(1) + "_of_loop" : phase_name(1),
                   .assignments = choice.parts.step,
                   .formats = RegisterFormats(choice.parts.registers),
                   .steps = 1,
                   .aligns = is_on_chip,
                   .may_be_resident = !calls_host(choice.parts.step.values)};
  choice.single = run_candidate_passes(choice.wanted, context, log);
  if (!context.optimizes()) return choice;
  choice.obstacles = find_step_obstacles(choice.single.assignments.values);
  if (choice.single.is_aligned) {
    Candidate unaligned = choice.wanted;
    unaligned.aligns = false;
    adopt_if_faster(choice, std::move(unaligned), 1, context, log);
  }
  const bool may_block = is_on_chip && !needs_each_time;
  if (may_block && block_with_observers(choice, context, log)) return choice;
  carry_if_faster(choice, context, log);
  if (may_block && choice.obstacles.empty() && choice.wanted.carried.empty())
    add_blocks(choice, context, log);
  return choice;
}

}  // namespace

StepChoice choose_steps(std::vector<CircuitParts> hoistings, bool needs_each_time,
                        const PassContext& context, PassLog& log) {
  std::optional<StepChoice> best;
  for (CircuitParts& parts : hoistings) {
    StepChoice choice = choose_for(std::move(parts), needs_each_time, context, log);
    if (!best || choice.fastest().seconds_per_step() < 0.9 * best->fastest().seconds_per_step())
      best = std::move(choice);
  }
  return std::move(best.value());
}

std::string explain_time_blocking(const StepChoice& choice, const PassContext& context) {
  if (!choice.chosen.empty()) return "chosen by the cost model";
  if (!context.optimizes()) return "the optimizer is off";
  if (!context.options.local_memory_merging) return "local-memory-merging is off";
  if (context.options.max_steps == 1) return "steps-per-launch is 1";
  if (!choice.obstacles.empty()) {
    const Advice& first = choice.obstacles[0];
    return fmt::format("{}{} is in the feedback loop", first.cause,
                       first.place.empty() ? "" : " at " + first.place);
  }
  if (!choice.blocks.empty() || !choice.wanted.carried.empty()) return "more would not be faster";
  return is_too_long(choice.parts.step, 2, context.target)
             ? "two steps would take too long to compile"
             : "two steps do not fit on chip";
}

}  // namespace pinion::optimizer
