#include "actors/compile.hpp"

#include <unistd.h>

#include <algorithm>
#include <limits>
#include <set>
#include <thread>

#include "actors/host_executor.hpp"
#include "actors/hosts.hpp"
#include "actors/tuner.hpp"
#include "allocation/allocate.hpp"
#include "allocation/describe.hpp"
#include "core/support/messages.hpp"
#include "core/support/stopwatch.hpp"
#include "optimizer/optimize.hpp"

namespace pinion::actors {
namespace {

unsigned host_threads(const Config& config) {
  const auto mode = std::ranges::find_if(
      config.execution_mode, [](ExecutionMode one) { return one >= ExecutionMode::threads; });
  return *mode == ExecutionMode::seq ? 1 : std::max(std::thread::hardware_concurrency(), 1U);
}

void check_memory(const Compiled& compiled) {
  const Plan& plan = *compiled.plan;
  const auto size = [](auto bytes) { return format_bytes(static_cast<double>(bytes)); };
  std::int64_t needed = plan.device_bytes();
  std::int64_t available = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
  std::int64_t largest_allowed = available;
  if (compiled.device) {
    available = compiled.device->info.memory_bytes;
    largest_allowed = compiled.device->largest_buffer_bytes;
  } else {
    needed *= 8 / plan.circuit.target.real_bytes();  // The interpreter keeps doubles.
  }
  const std::int64_t largest = plan.buffer_bytes.empty() ? 0 : std::ranges::max(plan.buffer_bytes);
  if (needed <= available && largest <= largest_allowed) return;
  reject(
      "the model is too big for its device: it needs {} of memory, with {} in its largest buffer, "
      "but {} has {} and "
      "allows {} in one buffer; use a smaller grid or another device",
      size(needed), size(largest), compiled.device_name(), size(available), size(largest_allowed));
}

void check_encodings(const Compiled& compiled) {
  if (!compiled.device || compiled.device->info.has_doubles) return;
  if (std::ranges::count(compiled.plan->circuit.channels, Encoding::f64,
                         &optimizer::Channel::encoding) > 0)
    reject("{} has no f64; use the encoding f32, or another device", compiled.device_name());
}

void check_user_kernels(const Compiled& compiled) {
  if (compiled.device)
    return opencl::check_user_kernels(*compiled.plan, *compiled.device, compiled.config);
  for (const optimizer::Kernel& kernel : compiled.plan->circuit.kernels) {
    for (ir::NodeId id = 0; id < kernel.graph.size(); ++id) {
      if (kernel.graph[id].op != ir::Op::call || !kernel.graph.call_of(id).is_users()) continue;
      reject(
          "the GPU operator '{}' needs an OpenCL device, but the execution mode '{}' leads to {}",
          kernel.graph.call_of(id).name, compiled.config.get("execution-mode"),
          compiled.device_name());
    }
  }
}

void warn_of_doubts(const Compiled& compiled, const detail::CircuitData& data) {
  const Config& config = compiled.config;
  if (config.check_user_operators) {
    for (const std::string& warning : repeated_operators(data.host, *compiled.plan))
      compiled.log.warn(warning);
  }
  if (config.check_legacy_reshape) {
    for (const std::string& warning :
         std::set(data.legacy_reshapes.begin(), data.legacy_reshapes.end()))
      compiled.log.warn(warning);
  }
  if (config.tune == Tune::full && compiled.plan->circuit.trials.empty() && compiled.device) {
    compiled.log.warn(
        "there is nothing to tune: tuning needs the optimizer, buffer sharing, and a step of 1 to "
        "8 kernels with no CPU kernel");
  }
}

}  // namespace

std::string Compiled::device_name() const {
  if (device) return device->info.name;
  return fmt::format("the host's interpreter ({})", counted(host_threads(config), "thread"));
}

std::unique_ptr<Executor> Compiled::make_executor() const {
  return device ? opencl::make_executor(plan, *device, config, log)
                : make_host_executor(plan, host_threads(config));
}

std::vector<FieldInfo> Compiled::fields() const {
  std::vector<FieldInfo> infos;
  for (const optimizer::NamedField& field : plan->circuit.fields) {
    if (!field.info.name.empty()) infos.push_back(field.info);
  }
  return infos;
}

Plan make_plan(const Circuit& circuit, const optimizer::Target& target, const Config& config,
               std::size_t most_trials) {
  const optimizer::Options options{.optimize = config.optimize,
                                   .local_memory_merging = config.local_memory_merging,
                                   .project_frame_merging = config.project_frame_merging,
                                   .back_project_frame_merging = config.back_project_frame_merging,
                                   .filter_adjoint_merging = config.filter_adjoint_merging,
                                   .fast_project_frame = config.fast_project_frame,
                                   .most_steps = config.steps_per_launch == 0
                                                     ? std::numeric_limits<int>::max()
                                                     : config.steps_per_launch,
                                   .most_trials = most_trials};
  optimizer::KernelCircuit kernels =
      optimizer::optimize(*detail::Access::data(circuit), target, options);
  if (config.buffer_sharing) return allocate(std::move(kernels), allocation::InOrderLatches{});
  return allocate(std::move(kernels), allocation::PrivateLatches{});
}

Compiled compile(const Circuit& circuit, const Config& config) {
  const Stopwatch stopwatch;
  const detail::CircuitData& data = *detail::Access::data(circuit);
  if (data.model_kernel && !config.allow_user_kernels) {
    reject("{}, which is native code; if you trust the model, run it with --allow-user-kernels",
           *data.model_kernel);
  }
  const Precision precision = config.precision.value_or(data.precision);
  Compiled compiled{config,  Log(config),           opencl::choose_device(config),
                    nullptr, declared_params(data), {data, precision}};
  compiled.requirements.check(compiled.params);
  compiled.log.explain(Topic::opencl_devices,
                       fmt::format("execution-mode {} leads to {}", config.get("execution-mode"),
                                   compiled.device_name()));

  const optimizer::Target target =
      compiled.device
          ? compiled.device->target(config.schedule, precision)
          : optimizer::Target{
                .style = optimizer::Style::host, .precision = precision, .vector_width = 1};
  // Without sharing, each trial's intermediates would take memory of their own.
  const bool may_tune = config.tune != Tune::off && config.buffer_sharing;
  Plan plan = make_plan(circuit, target, config, may_tune ? trial_count : 0);
  if (const auto winner =
          compiled.device ? Winners(plan, *compiled.device, config).recall() : std::nullopt) {
    optimizer::KernelCircuit& kernels = plan.circuit;
    const bool could_block = kernels.advances.size() > 1 || kernels.phases[*winner].steps > 1;
    if (could_block) kernels.time_blocking = "chosen by measurement";
    kernels.advances = kernels.advances_with(*winner);
    compiled.is_tuned = true;
  }
  compiled.plan = std::make_shared<const Plan>(std::move(plan));
  check_memory(compiled);
  check_encodings(compiled);
  check_user_kernels(compiled);
  warn_of_doubts(compiled, data);
  if (compiled.log.explains(Topic::optimizer)) compiled.log.print(describe(*compiled.plan));
  if (config.print_optimized) compiled.log.print(list_kernels(*compiled.plan));
  compiled.seconds = stopwatch.seconds();
  return compiled;
}

}  // namespace pinion::actors
