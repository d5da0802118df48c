#include "actors/gradient/adjoint_program.hpp"

#include "actors/supervisor/runtime_context.hpp"
#include "core/support/host_memory.hpp"
#include "core/support/messages.hpp"

namespace pinion::actors {
namespace {

using adjoint::Computed;

/// A shorter run would not repay the time that the kernels of longer blocks take to build.
constexpr std::int64_t min_blocked_steps = 24;
/// What the requests for one block cost the host.
constexpr double seconds_per_block = 40e-6;
constexpr std::int64_t max_table_elements = 1 << 21;

GradientSetup make_setup(const Runtime& runtime, const detail::CircuitData& circuit) {
  Config config = runtime.config();
  config.precision = config.precision.value_or(circuit.precision.value_or(Precision::f32));
  const std::shared_ptr<opencl::Contexts>& shared = RuntimeContext::of(runtime).contexts();
  return {runtime, std::move(config), circuit,
          opencl::with_spare_buffers(shared ? shared : opencl::make_contexts())};
}

/// Returns the memory in which a simulation's stored planes lie.
std::int64_t memory_for_planes(const Compiled& compiled) {
  if (compiled.candidate.device && !compiled.distribution)
    return compiled.candidate.device->info.memory_bytes;
  return std::min(physical_bytes(), allocatable_bytes(0).value_or(physical_bytes()));
}

}  // namespace

AdjointProgram::AdjointProgram(const Runtime& runtime, const detail::CircuitData& circuit,
                               const DerivativeQuery& query)
    : setup_(make_setup(runtime, circuit)),
      derivative_(circuit, query, precision()),
      at_start_(setup_, derivative_.at_start(), Computed::at_reset),
      at_end_(setup_, derivative_.at_end(), Computed::each_step),
      finish_(setup_, derivative_.finish(), Computed::each_step) {
  for (const std::uint32_t slot : derivative_.series()) {
    while (table_rows_ > 1 &&
           table_rows_ * element_count(derivative_.shape_of(slot)) > max_table_elements)
      table_rows_ /= 2;
  }
}

PlaneSimulation& AdjointProgram::forward(const adjoint::Slots& carried) {
  if (!forward_.contains(carried))
    forward_.try_emplace(carried, setup_, derivative_.forward(carried, table_rows_),
                         Computed::each_step, false);
  return forward_.at(carried);
}

std::unique_ptr<PlaneSimulation> AdjointProgram::compile_block(
    const adjoint::BlockShape& block) const {
  return std::make_unique<PlaneSimulation>(setup_, derivative_.backward(block), Computed::each_step,
                                           true);
}

PlaneSimulation& AdjointProgram::backward(std::int64_t length) {
  if (!backward_.contains(length)) backward_[length] = compile_block({length});
  return *backward_.at(length);
}

std::int64_t AdjointProgram::choose_length() {
  const Config& config = setup_.config;
  if (!config.optimize || !derivative_.can_block()) return 1;
  const adjoint::Slots& snapshot = derivative_.snapshot();
  const auto seconds_per_step = [&](const PlaneSimulation& block, std::int64_t length) {
    const double replay = snapshot.empty() ? 0 : forward(snapshot).expected_seconds(length);
    const double seconds = block.expected_seconds(1) + replay + seconds_per_block;
    block.compiled().log.explain(
        Topic::optimizer,
        fmt::format("a block of {} backward takes {:.1f} + {:.1f} us", counted(length, "step"),
                    1e6 * block.expected_seconds(1), 1e6 * replay));
    return seconds / static_cast<double>(length);
  };
  std::int64_t best = 1;
  double best_seconds = seconds_per_step(backward(1), 1);
  // The compilers of CPUs take far longer over a long kernel.
  const std::int64_t max_operations =
      backward(1).compiled().plan->circuit.target.is_cpu() ? 1000 : 2000;
  const std::int64_t operations = derivative_.adjoint().backward.graph.operation_count() +
                                  derivative_.step().values.graph.operation_count();
  for (const std::int64_t length : {2, 3, 4, 5, 6, 8}) {
    if (length > 2 * best || length * operations > max_operations ||
        (config.steps_per_launch != 0 && length > config.steps_per_launch))
      break;
    for (const bool shares_work : {true, false}) {
      if (!shares_work && snapshot.empty()) break;
      std::unique_ptr<PlaneSimulation> block = compile_block({length, shares_work});
      const double seconds = seconds_per_step(*block, length);
      // The estimates are rough, and a longer block takes longer to build.
      if (seconds >= (length == best ? 1 : 0.96) * best_seconds) continue;
      if (best > 1) backward_.erase(best);
      backward_[best = length] = std::move(block);
      best_seconds = seconds;
    }
  }
  return best;
}

std::vector<PlaneSimulation*> AdjointProgram::simulations() {
  std::vector all{at_start_.simulation(), at_end_.simulation(), finish_.simulation()};
  std::erase(all, nullptr);
  for (auto& entry : forward_) all.push_back(&entry.second);
  for (const auto& entry : backward_) all.push_back(entry.second.get());
  return all;
}

GradientPlan AdjointProgram::plan(std::int64_t steps, std::optional<std::int64_t> memory) {
  if (steps < 0) reject("the number of steps cannot be negative, but is {}", steps);
  if (steps > std::int64_t{1} << 60) reject("a gradient can have 2^60 steps, but not {}", steps);
  const adjoint::AdjointStep& adjoint = derivative_.adjoint();
  // Nothing may pass through the steps, although they give the outputs their inputs.
  Blocks blocks{adjoint.backward.roots.empty() ? 0 : steps};
  if (blocks.steps >= min_blocked_steps) {
    if (!best_length_) best_length_ = choose_length();
    blocks.length = *best_length_;
  }
  if (blocks.steps > 0) backward(blocks.length);
  for (const adjoint::Slots& carried : {derivative_.snapshot(), derivative_.first_pass()}) {
    if (steps > 0 && !carried.empty()) forward(carried);
  }

  std::int64_t working = 0;
  std::int64_t available = 0;
  std::int64_t snapshot_bytes = 0;
  for (const PlaneSimulation* simulation : simulations()) {
    const bool is_unused =
        blocks.steps % blocks.length == 0 && blocks.length > 1 && simulation == &backward(1);
    if (!is_unused) working += simulation->compiled().device_bytes();
  }
  if (blocks.steps > 0) {
    const Compiled& compiled = backward(blocks.length).compiled();
    available = memory_for_planes(compiled) - (compiled.distribution ? 0 : working);
    for (const std::uint32_t slot : derivative_.snapshot())
      snapshot_bytes += compiled.plan->circuit.target.buffer_bytes(derivative_.shape_of(slot),
                                                                   derivative_.format_of(slot));
  }
  const allocation::SnapshotPlan snapshots(
      blocks.count(), snapshot_bytes, memory ? memory : setup_.config.gradient_memory, available);
  GradientReport report{.steps_per_block = blocks.length};
  if (snapshot_bytes > 0) {
    report.snapshots = snapshots.snapshots();
    report.snapshot_bytes = report.snapshots * snapshot_bytes;
    report.recomputed_steps = (snapshots.advances() - (blocks.count() - 1)) * blocks.length;
  }
  report.device_bytes = working + report.snapshot_bytes;
  return {blocks, snapshots, report};
}

}  // namespace pinion::actors
