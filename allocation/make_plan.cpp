#include "allocation/make_plan.hpp"

#include <limits>

#include "allocation/allocate.hpp"
#include "allocation/describe.hpp"
#include "allocation/span.hpp"
#include "core/support/stopwatch.hpp"
#include "optimizer/optimize.hpp"

namespace pinion::allocation {

std::unique_ptr<LatchAllocator> allocator_for(const Config& config) {
  if (!config.buffer_sharing) return std::make_unique<PrivateLatches>();
  if (config.out_of_order_execution) return std::make_unique<OutOfOrderLatches>();
  return std::make_unique<InOrderLatches>();
}

Plan make_plan(const Circuit& circuit, const optimizer::Target& target, const Config& config,
               std::size_t max_trials, bool is_divided) {
  const optimizer::Options options{
      .optimize = config.optimize,
      .local_memory_merging = config.local_memory_merging,
      .project_frame_merging = config.project_frame_merging,
      .back_project_frame_merging = config.back_project_frame_merging,
      .filter_adjoint_merging = config.filter_adjoint_merging,
      .fast_project_frame = config.fast_project_frame,
      // A resident kernel has no time or event for each of its tasks.
      .resident_kernels =
          config.resident_kernels && !config.out_of_order_execution && !is_timed(config),
      .is_divided = is_divided,
      .max_steps =
          config.steps_per_launch == 0 ? std::numeric_limits<int>::max() : config.steps_per_launch,
      .max_iterations = config.max_iterations,
      .max_trials = max_trials,
      .verifies = config.verify_passes,
      .observer = config.pass_observer};
  optimizer::KernelCircuit kernels =
      optimizer::optimize(*detail::Access::data(circuit), target, options);
  const Stopwatch stopwatch;
  Plan plan = allocate(std::move(kernels), *allocator_for(config));
  plan.is_out_of_order = config.out_of_order_execution;
  if (config.pass_observer) {
    std::size_t nodes = 0;
    for (const optimizer::Kernel& kernel : plan.circuit.kernels) nodes += kernel.graph.size();
    config.pass_observer({"allocate", "circuit", stopwatch.seconds(), nodes,
                          [&] { return list_kernels(plan) + list_buffers(plan); }});
  }
  return plan;
}

}  // namespace pinion::allocation
