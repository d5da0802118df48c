#include "actors/compile/compile.hpp"

#include <algorithm>

#include "actors/compile/tuner.hpp"
#include "actors/compile/warnings.hpp"
#include "allocation/make_plan.hpp"
#include "allocation/memory.hpp"
#include "core/interpreter/evaluate.hpp"
#include "core/support/host_memory.hpp"
#include "core/support/messages.hpp"
#include "core/support/stopwatch.hpp"
#include "opencl/device/extensions.hpp"
#include "opencl/routines/user_kernel.hpp"
#include "optimizer/tiling/tile_choice.hpp"

namespace pinion::actors {
namespace {

/// The address space that the stacks of the interpreter's and the simulation's threads will take.
constexpr std::int64_t reserve_for_threads = std::int64_t{128} << 20;

/// The interpreter keeps doubles, and computes each node of a kernel whole.
std::int64_t interpreter_bytes(const optimizer::KernelCircuit& circuit, std::int64_t buffer_bytes) {
  std::int64_t working = 0;
  for (const optimizer::Kernel& kernel : circuit.kernels)
    working = std::max(working, interpreter::working_bytes(kernel.graph, kernel.outputs));
  return buffer_bytes * 8 / circuit.target.real_bytes() + working;
}

using allocation::allocator_for;
using allocation::make_plan;
using opencl::DeviceCandidate;

/// Says why the plan does not fit its device, if it does not.
std::optional<std::string> memory_shortage(const Compiled& compiled) {
  const Plan& plan = *compiled.plan;
  const auto size = [](auto bytes) { return format_bytes(static_cast<double>(bytes)); };
  const std::optional<opencl::Device>& device = compiled.candidate.device;
  const allocation::MemoryNeed need = memory_need(plan);
  const std::int64_t needed = device ? need.peak : interpreter_bytes(plan.circuit, need.peak);
  const std::int64_t available =
      device ? device->info.memory_bytes
             : std::min(physical_bytes(),
                        allocatable_bytes(reserve_for_threads).value_or(physical_bytes()));
  const std::int64_t largest_allowed =
      device ? std::min(device->largest_buffer_bytes, available) : available;
  if (needed <= available && need.largest <= largest_allowed) return std::nullopt;
  return fmt::format(
      "the model is too big for its device: it needs {} of memory, with {} in its largest buffer, "
      "but {} has {} and allows {} in one buffer{}; use a smaller grid or another device",
      size(needed), size(need.largest), compiled.candidate.name(), size(available),
      size(largest_allowed),
      !device || plan.circuit.target.is_cpu() ? describe_memory_limit() : "");
}

void check_user_kernels(const Compiled& compiled) {
  // A worker's device checks user kernels only when it builds them.
  if (compiled.candidate.device && !compiled.candidate.device->handle) return;
  if (compiled.candidate.device)
    return opencl::check_user_kernels(*compiled.plan, *compiled.candidate.device, compiled.config);
  for (const optimizer::Kernel& kernel : compiled.plan->circuit.kernels) {
    for (ir::NodeId id = 0; id < kernel.graph.size(); ++id) {
      const ir::Call* users =
          kernel.graph[id].op == ir::Op::call ? kernel.graph.call_of(id).find_users() : nullptr;
      if (users == nullptr) continue;
      reject(
          "the GPU operator '{}' needs an OpenCL device, but the execution mode '{}' leads to {}",
          users->name, compiled.config.get("execution-mode"), compiled.candidate.name());
    }
  }
}

/// Gives each generated kernel that has a `LOCAL_SIZE` setting the best tile with that many
/// work-items, or else with the largest number below it.
void apply_local_sizes(optimizer::KernelCircuit& circuit, const opencl::Device& device,
                       const Log& log) {
  const std::set<std::uint32_t> in_use = circuit.kernels_in_use();
  for (std::uint32_t number = 0; number < circuit.kernels.size(); ++number) {
    optimizer::Kernel& kernel = circuit.kernels[number];
    const std::int64_t wanted = device.settings.of(kernel.name).local_size;
    if (wanted == 0 || kernel.domain.empty()) continue;
    std::int64_t found = 0;
    for (const auto& [tile, seconds] : rate_tiles(kernel, circuit.target)) {
      const std::int64_t items = element_count(tile.items);
      if (items <= found || items > wanted) continue;
      found = items;
      kernel.tile = tile;
    }
    if (found == wanted || !in_use.contains(number)) continue;
    log.warn(fmt::format("the kernel {} cannot have the LOCAL_SIZE {} on {}, and has {}",
                         kernel.name, wanted, device.info.name, element_count(kernel.tile.items)));
  }
}

/// Makes the plan step with the best trial in the tuning cache. Returns false if there is none.
bool apply_cached_tuning(Plan& plan, const opencl::Device& device, const Config& config) {
  const std::optional<PhaseId> best_trial = TuningCache(plan, device, config).load();
  if (!best_trial) return false;
  optimizer::KernelCircuit& kernels = plan.circuit;
  const bool could_block = kernels.step_phases.size() > 1 || kernels.phases[*best_trial].steps > 1;
  if (could_block) kernels.time_blocking = "chosen by measurement";
  kernels.step_phases = kernels.step_phases_with(*best_trial);
  return true;
}

Config with_supported_queues(Config config, const DeviceCandidate& candidate, const Log& log) {
  if (config.out_of_order_execution && candidate.device &&
      !candidate.device->info.has_out_of_order_queues) {
    log.warn(candidate.name() + " has no out-of-order queues, so kernels run in order");
    config.out_of_order_execution = false;
  }
  return config;
}

/// Returns the config with an observer that times and logs the passes, if a switch asks for either.
Config with_pass_observer(Config config, const Log& log, SpanTimer& timer) {
  if (!is_timed(config) && !log.explains(Topic::optimizer)) return config;
  config.pass_observer = [&, user_observer = config.pass_observer](const CompilerPass& pass) {
    timer.finish(pass.name);
    log.explain(Topic::optimizer,
                fmt::format("{} leaves {} with {} nodes", pass.name, pass.part, pass.nodes));
    if (user_observer) user_observer(pass);
  };
  return config;
}

Precision precision_at(const DeviceCandidate& candidate, const Circuit& circuit,
                       const Config& config) {
  const std::optional<Precision> wanted =
      config.precision ? config.precision : detail::Access::data(circuit)->precision;
  return wanted.value_or(candidate.device
                             ? candidate.device->settings.precision.value_or(Precision::f32)
                             : Precision::f32);
}

Plan plan_at(const DeviceCandidate& candidate, const Circuit& circuit, const Config& config) {
  const Precision precision = precision_at(candidate, circuit, config);
  // Without buffer sharing, each trial's intermediate values would need memory of their own.
  const std::size_t trials = config.tune != Tune::off && config.buffer_sharing ? trial_count : 0;
  if (!candidate.device) {
    return make_plan(
        circuit,
        {.schedule_kind = optimizer::ScheduleKind::host, .precision = precision, .vector_width = 1},
        config, trials);
  }
  // Settings for kernels apply only to those that are launched.
  Config planning = config;
  if (candidate.device->settings.shapes_kernels()) planning.resident_kernels = false;
  return make_plan(circuit, candidate.device->target(config.schedule, precision), planning, trials);
}

void warn_of_fallback(const DeviceCandidate& from, const DeviceCandidate& to,
                      const std::string& reason, const Log& log) {
  log.warn(fmt::format("falling back from {} ({}) to {} ({}): {}", from.name(),
                       to_string(from.mode), to.name(), to_string(to.mode), reason));
}

Compiled make_compiled(const DeviceCandidate& candidate, const std::shared_ptr<const Plan>& plan,
                       const Circuit& circuit, const Config& config, const Log& log) {
  const detail::CircuitData& data = *detail::Access::data(circuit);
  Compiled compiled{config,
                    log,
                    candidate,
                    {},
                    plan,
                    declared_params(data),
                    {data, plan->circuit.target.precision}};
  compiled.requirements.check(compiled.params);
  return compiled;
}

Compiled finish_compiling(Compiled compiled, const Circuit& circuit, SpanTimer timer) {
  const detail::CircuitData& data = *detail::Access::data(circuit);
  check_user_kernels(compiled);
  warn_and_explain(compiled, data);
  timer.finish("check the plan");

  compiled.spans = timer.spans();
  const double start = compiled.spans.front().start;
  compiled.seconds = compiled.spans.back().end - start;
  if (data.model_seconds > 0)
    compiled.spans.push_back(
        {Span::compiler, "read the model", {}, start - data.model_seconds, start});
  return compiled;
}

/// Compiles for the first place that has the extensions which the circuit needs.
Compiled compile_for(std::vector<DeviceCandidate> candidates, const Circuit& circuit,
                     const Config& config, const Log& log, SpanTimer timer,
                     std::string partition = {}) {
  const DeviceCandidate candidate = candidates.front();
  candidates.erase(candidates.begin());
  Plan plan =
      plan_at(candidate, circuit,
              with_pass_observer(with_supported_queues(config, candidate, log), log, timer));
  timer.finish("plan memory");

  bool is_tuned = false;
  if (candidate.device) {
    if (const auto missing =
            opencl::missing_extension(candidate.device->info, config, plan.circuit)) {
      if (candidates.empty()) reject("{} {}", candidate.name(), *missing);
      warn_of_fallback(candidate, candidates.front(), "it " + *missing, log);
      return compile_for(std::move(candidates), circuit, config, log, std::move(timer));
    }
    apply_local_sizes(plan.circuit, *candidate.device, log);
    is_tuned = apply_cached_tuning(plan, *candidate.device, config);
  }
  Compiled compiled =
      make_compiled(candidate, std::make_shared<const Plan>(std::move(plan)), circuit, config, log);
  compiled.fallbacks = std::move(candidates);
  compiled.is_tuned = is_tuned;
  compiled.partition = std::move(partition);
  const std::optional<std::string> shortage = memory_shortage(compiled);
  if (shortage && !compiled.plan->circuit.recordings.empty()) {
    // Phases that record need memory of their own, and a run can do without them.
    Circuit without = detail::copy_of(circuit);
    without.expect_recordings({});
    compiled.fallbacks.insert(compiled.fallbacks.begin(), candidate);
    return compile_for(std::move(compiled.fallbacks), without, config, log, std::move(timer),
                       std::move(compiled.partition));
  }
  if (shortage) reject("{}", *shortage);
  return finish_compiling(std::move(compiled), circuit, std::move(timer));
}

DeviceCandidate candidate_for(const ClusterDevice& cluster_device) {
  return {cluster_device.device.info.kind, cluster_device.device};
}

/// Compiles for a list of devices. There is no fallback from devices that the user has named, and
/// no tuning across several.
Compiled compile_for(const DeviceList& device_list, const Circuit& circuit, const Config& config,
                     const Log& log, SpanTimer timer) {
  Config planning = config;
  for (const ClusterDevice& cluster_device : device_list.devices)
    planning = with_supported_queues(planning, candidate_for(cluster_device), log);
  planning = with_pass_observer(planning, log, timer);
  const auto plan_for = [&](const optimizer::Target& target) {
    return make_plan(circuit, target, planning, 0, true);
  };
  const Precision precision = precision_at(candidate_for(device_list.devices[0]), circuit, config);
  const std::optional<detail::EnsembleInfo>& ensemble = detail::Access::data(circuit)->ensemble;
  Distribution distribution = choose_distribution(
      device_list, {config.partition, precision, plan_for, *allocator_for(planning),
                    ensemble ? ensemble->members : 0});
  timer.finish("partition");

  const DeviceCandidate primary = candidate_for(distribution.primary());
  std::string partition =
      fmt::format("partition: none; {} has it all", distribution.primary().name());
  if (distribution.devices.size() > 1)
    partition = describe(distribution.partitioning, *distribution.whole, distribution.names());
  if (device_list.devices.size() > 1) partition += "\n  chosen " + distribution.reason;
  if (distribution.devices.size() == 1 && distribution.primary().node == 0)
    return compile_for(std::vector{primary}, circuit, config, log, std::move(timer), partition);

  for (std::size_t k = 0; k < distribution.devices.size(); ++k) {
    const ClusterDevice& cluster_device = distribution.devices[k];
    optimizer::KernelCircuit& shard = distribution.partitioning.shards[k].circuit;
    if (const auto missing = opencl::missing_extension(cluster_device.device.info, config, shard))
      reject("{} {}", cluster_device.name(), *missing);
    apply_local_sizes(shard, cluster_device.device, log);
  }
  Compiled compiled = make_compiled(primary, distribution.whole, circuit, config, log);
  compiled.distribution = std::make_shared<const Distribution>(std::move(distribution));
  compiled.partition = std::move(partition);
  return finish_compiling(std::move(compiled), circuit, std::move(timer));
}

}  // namespace

Compiled compile(const Circuit& circuit, const Config& config, const Log& log) {
  SpanTimer timer(Span::compiler);
  const detail::CircuitData& data = *detail::Access::data(circuit);
  if (data.model_kernel && !config.allow_user_kernels) {
    reject("{}, which is native code; if you trust the model, run it with --allow-user-kernels",
           *data.model_kernel);
  }
  if (const DeviceList device_list = discover_devices(config, log); !device_list.devices.empty()) {
    timer.finish("find devices");
    return compile_for(device_list, circuit, config, log, std::move(timer));
  }
  std::vector<DeviceCandidate> candidates = opencl::find_device_candidates(config, log);
  timer.finish("find devices");
  return compile_for(std::move(candidates), circuit, config, log, std::move(timer));
}

Compiled fall_back(const Circuit& circuit, const Compiled& failed, const std::string& reason) {
  warn_of_fallback(failed.candidate, failed.fallbacks.front(), reason, failed.log);
  return compile_for(failed.fallbacks, circuit, failed.config, failed.log,
                     SpanTimer(Span::compiler));
}

}  // namespace pinion::actors
