#include "opencl/executor/kernel_set.hpp"

#include <algorithm>
#include <set>

#include "core/support/messages.hpp"
#include "opencl/generator/generator.hpp"
#include "opencl/generator/launch_shape.hpp"
#include "opencl/generator/resident_writer.hpp"
#include "optimizer/tiling/tile_choice.hpp"

namespace pinion::opencl {

using optimizer::Kernel;
using optimizer::Task;

KernelSet::KernelSet(const allocation::Plan& plan, const BuildContext& build_context)
    : plan_(plan),
      circuit_(plan.circuit),
      build_context_(build_context),
      placeholder_(build_context.context, CL_MEM_READ_WRITE, 1024) {}

void KernelSet::prepare(const std::vector<allocation::PhaseId>& phases, SpanTimer& timer) {
  // A kernel with an entry in the device config has a program of its own.
  std::map<std::string, Contents> programs;
  for (const allocation::PhaseId id : phases) {
    for (const Task& task : circuit_.phases[id].tasks) {
      if (task.kind != Task::call || circuit_.calls_host(task) || routines_[task.subject]) continue;
      routines_[task.subject] = make_routine(circuit_.calls[task.subject].call, build_context_);
      timer.finish("prepare routines");
    }
    if (!circuit_.phases[id].resident_kernels.empty() && residents_[id].empty())
      programs[""].residents.push_back(id);
    for (const std::uint32_t number : missing_kernels(id, true)) {
      const std::string& name = circuit_.kernels[number].name;
      programs[build_context_.builder.settings().entry_for(name) != nullptr ? name : ""]
          .kernels.insert(number);
    }
  }
  for (const auto& [name, contents] : programs) build(contents, name, timer);
}

std::set<std::uint32_t> KernelSet::missing_kernels(allocation::PhaseId id,
                                                   bool has_all_residents) const {
  const optimizer::Phase& phase = circuit_.phases[id];
  std::vector<bool> is_resident(phase.tasks.size());
  for (const optimizer::ResidentKernel& whole : phase.resident_kernels) {
    for (std::size_t k = whole.first_task; k < whole.end_task(); ++k)
      is_resident[k] = has_all_residents || resident(id, whole.first_task) != nullptr;
  }
  std::set<std::uint32_t> missing;
  for (std::size_t k = 0; k < phase.tasks.size(); ++k) {
    if (!is_resident[k] && phase.tasks[k].kind == Task::launch &&
        !launchers_[phase.tasks[k].subject])
      missing.insert(phase.tasks[k].subject);
  }
  return missing;
}

void KernelSet::keep_residents(allocation::PhaseId id, const cl::Program& program) {
  const optimizer::Phase& phase = circuit_.phases[id];
  residents_[id].resize(phase.tasks.size());
  for (const optimizer::ResidentKernel& kernel : phase.resident_kernels) {
    auto launcher = std::make_unique<ResidentLauncher>(program, plan_, id, kernel);
    const bool runs = try_resident(*launcher, kernel);
    build_context_.log.explain(
        Topic::code_generator,
        fmt::format("{}: {} in {} of {}{}", resident_entry_point(phase, kernel),
                    counted(static_cast<std::int64_t>(kernel.tasks), "kernel"),
                    counted(kernel.groups, "group"), counted(kernel.group_items, "work-item"),
                    runs ? "" : ", which the device cannot run, so each is launched"));
    if (runs) residents_[id][kernel.first_task] = std::move(launcher);
  }
}

bool KernelSet::try_resident(ResidentLauncher& launcher, const optimizer::ResidentKernel& kernel) {
  cl::Kernel& built = launcher.built();
  const cl::Device& device = build_context_.device;
  if (kernel.group_items > group_limit(built, device) || !fits_local_memory(built, device))
    return false;
  std::vector<bool> by_value;
  for (const optimizer::RegisterId id : launcher.layout().arguments)
    by_value.push_back(circuit_.registers[id].is_by_value);
  bind_placeholders(built, by_value, placeholder_, circuit_.target.precision);
  launcher.launch(build_context_.queue, 0, 0, {});
  return true;
}

std::string KernelSet::source_of(const Contents& contents) const {
  std::vector<const Kernel*> kernels;
  for (std::uint32_t number : contents.kernels) kernels.push_back(&kernel(number));
  std::string source =
      generate(kernels, circuit_.target, write_resident_kernels(plan_, contents.residents));
  if (const Log& log = build_context_.log; log.explains(Topic::code_generator)) {
    log.print(
        fmt::format("generated {} of OpenCL C", counted(std::ranges::count(source, '\n'), "line")));
    for (const Kernel* kernel : kernels) {
      log.print(fmt::format(
          "  {}: {} in, {} out, {} of {}", entry_point(*kernel), kernel->inputs.size(),
          kernel->outputs.size(),
          counted(group_count(*kernel, optimizer::Region::whole(kernel->domain)), "group"),
          counted(group_size(*kernel), "work-item")));
    }
  }
  return source;
}

void KernelSet::build(const Contents& contents, const std::string& configured_as,
                      SpanTimer& timer) {
  const std::string source = source_of(contents);
  timer.finish("generate code");
  const cl::Program program = build_context_.builder.build(source, configured_as);
  timer.finish("compile OpenCL");
  Contents again;
  for (const std::uint32_t number : contents.kernels) {
    if (!try_kernel(number, program)) again.kernels.insert(number);
  }
  for (const allocation::PhaseId id : contents.residents) {
    keep_residents(id, program);
    again.kernels.merge(missing_kernels(id, false));
  }
  build_context_.queue.finish();
  timer.finish("first launches");
  if (!again.kernels.empty()) build(again, configured_as, timer);
}

bool KernelSet::try_kernel(std::uint32_t number, const cl::Program& program) {
  auto launcher = std::make_unique<Launcher>(program, kernel(number), build_context_.device);
  const std::int64_t limit = group_limit(launcher->built(), build_context_.device);
  const bool fits = group_size(kernel(number)) <= limit;
  // NVIDIA's driver states a limit of 256 whatever the kernel, so there only a launch can tell.
  if (fits || circuit_.target.has_ptx) {
    try {
      launcher->warm_up(build_context_.queue, placeholder_, circuit_.target.precision);
      launchers_[number] = std::move(launcher);
      return true;
    } catch (const cl::Error&) {
      if (fits) throw;
    }
  }
  Kernel smaller = kernel(number);
  const std::string cause = fmt::format("the kernel {} can have only {} in a group", smaller.name,
                                        counted(limit, "work-item"));
  const std::optional<optimizer::Tile> tile = tile_within(smaller, circuit_.target, limit);
  if (!tile || element_count(tile->items) > limit)
    throw Error(
        cause +
        ", which is too few for it; try --steps-per-launch 1, or --local-memory-merging=false");
  smaller.tile = *tile;
  build_context_.log.explain(Topic::code_generator, fmt::format("{}, so it is built again in {}",
                                                                cause, to_string(*tile)));
  retiled_[number] = std::move(smaller);
  return false;
}

}  // namespace pinion::opencl
