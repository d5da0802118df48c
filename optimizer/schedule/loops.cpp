#include "optimizer/schedule/loops.hpp"

#include <cmath>
#include <numeric>
#include <set>

#include "optimizer/schedule/residency.hpp"
#include "optimizer/schedule/scheduled_loop.hpp"
#include "optimizer/schedule/step_choice.hpp"

namespace pinion::optimizer {
namespace {

/// The iterations that the cost model assumes where only the run can tell.
constexpr std::int64_t guessed_iterations = 64;

double seconds_for(const std::vector<const TimeBlock*>& blocks, std::int64_t count) {
  double seconds = 0;
  for (const TimeBlock* block : blocks) {
    const std::int64_t passes = count / block->steps;
    seconds += static_cast<double>(passes) * block->sequence.seconds;
    count %= block->steps;
  }
  return count == 0 ? seconds : INFINITY;
}

/// Returns the one or two blocks that take a known count of iterations fastest.
std::vector<const TimeBlock*> blocks_for(const StepChoice& choice, std::int64_t count) {
  std::vector<const TimeBlock*> all{&choice.single};
  if (choice.chosen.empty()) return all;
  for (const TimeBlock& block : choice.blocks) all.push_back(&block);
  std::vector<const TimeBlock*> best{&choice.single};
  for (const TimeBlock* first : all) {
    for (const TimeBlock* second : all) {
      std::vector<const TimeBlock*> blocks{first};
      if (count % first->steps != 0) blocks.push_back(second);
      // A second kernel takes time to build, so it must bring a clear gain.
      const double factor = blocks.size() > best.size() ? 1.03 : 1;
      if (factor * seconds_for(blocks, count) < seconds_for(best, count)) best = blocks;
    }
  }
  return best;
}

/// Adds a part's kernels to the loop's resident kernel, or rules that out.
void add_to_resident(ScheduledLoop& loop, const KernelSequence& part) {
  if (part.kernels.empty() || !loop.resident) return;
  if (!is_one_resident_kernel(part)) return loop.resident.reset();
  loop.resident->groups = std::max(loop.resident->groups, part.resident_kernels[0].groups);
  loop.resident->group_items =
      std::max(loop.resident->group_items, part.resident_kernels[0].group_items);
  std::set<ir::NodeId> written;
  for (const FusedKernel& fused : part.kernels) {
    written.insert(fused.writes.begin(), fused.writes.end());
    loop.operations += fused.loop ? fused.loop->operations : fused.kernel.graph.operation_count();
    loop.planes += fused.loop ? fused.loop->planes : 0;
  }
  loop.planes += std::ssize(written);
}

ScheduledLoop schedule_loop(const ir::Call& call, const std::vector<NumberFormat>& formats,
                            const PassContext& outer, PassLog& log) {
  const ir::Loop& loop = *call.loop();
  Options options = outer.options;
  options.max_steps =
      loop.condition ? 1 : std::min(options.max_steps, loop.count.value_or(options.max_steps));
  const PassContext context{outer.target, options, outer.schedule_loops, outer.loops, true};
  CircuitParts parts{.step = {*loop.body, RegisterIds(loop.body->roots.size())}};
  std::iota(parts.step.destinations.begin(), parts.step.destinations.end(), 0);
  for (const FieldType& type : call.inputs)
    parts.registers.push_back({.shape = type.shape, .format = formats[parts.registers.size()]});
  StepChoice choice = choose_steps({std::move(parts)}, false, context, log);

  ScheduledLoop scheduled{.resident = ResidentKernel{},
                          .planes = std::ssize(choice.parts.registers)};
  for (std::size_t slot = call.inputs.size(); slot < choice.parts.registers.size(); ++slot)
    scheduled.further_registers.push_back(choice.parts.registers[slot].shape);
  if (!scheduled.further_registers.empty())
    scheduled.prime = run_candidate_passes({.name = "loop_prime",
                                            .assignments = std::move(choice.carried),
                                            .formats = choice.wanted.formats,
                                            .may_be_resident = true},
                                           context, log);
  std::vector<const TimeBlock*> blocks;
  if (loop.count) {
    blocks = blocks_for(choice, *loop.count);
  } else {
    for (const TimeBlock& block : choice.chosen) blocks.push_back(&block);
    blocks.push_back(&choice.single);
  }
  add_to_resident(scheduled, scheduled.prime.sequence);
  for (const TimeBlock* block : blocks)
    add_to_resident(scheduled, scheduled.blocks.emplace_back(*block).sequence);
  if (!fits_resident_kernel(scheduled.operations, scheduled.planes, context.target))
    scheduled.resident.reset();

  const std::int64_t count = loop.count.value_or(guessed_iterations);
  scheduled.seconds =
      context.target.launch_seconds + scheduled.prime.sequence.seconds +
      seconds_for(blocks, loop.condition ? std::min(count, guessed_iterations) : count);
  return scheduled;
}

}  // namespace

void schedule_loops(KernelSequence& sequence, const ir::Graph& graph, const PassContext& context,
                    PassLog& log) {
  for (FusedKernel& fused : sequence.kernels) {
    const ir::Loop* loop = fused.is_call ? graph.loop_of(fused.writes[0]) : nullptr;
    if (loop == nullptr) continue;
    std::vector<NumberFormat> formats;
    for (ir::NodeId operand : fused.reads) formats.push_back(graph[operand].format);
    std::shared_ptr<const ScheduledLoop>& known = (*context.loops)[{loop->body, formats}];
    if (!known)
      known = std::make_shared<const ScheduledLoop>(
          schedule_loop(graph.call_of(fused.writes[0]), formats, context, log));
    fused.loop = known;
    sequence.seconds += fused.seconds = known->seconds;
  }
}

}  // namespace pinion::optimizer
