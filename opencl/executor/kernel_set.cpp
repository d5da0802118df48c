#include "opencl/executor/kernel_set.hpp"

#include <algorithm>
#include <set>

#include "core/support/messages.hpp"
#include "opencl/generator/generator.hpp"
#include "opencl/generator/launch_shape.hpp"

namespace pinion::opencl {

using optimizer::Kernel;
using optimizer::Task;

KernelSet::KernelSet(const optimizer::KernelCircuit& circuit, const BuildContext& build_context)
    : circuit_(circuit),
      build_context_(build_context),
      placeholder_(build_context.context, CL_MEM_READ_WRITE, 1024) {}

void KernelSet::prepare(const optimizer::Phase& phase, SpanTimer& timer) {
  std::set<std::uint32_t> missing;
  for (const Task& task : phase.tasks) {
    if (task.kind == Task::launch && !launchers_[task.subject]) missing.insert(task.subject);
    if (task.kind == Task::call && !circuit_.calls_host(task) && !routines_[task.subject]) {
      routines_[task.subject] = make_routine(circuit_.calls[task.subject].call, build_context_);
      timer.finish("prepare routines");
    }
  }
  // A kernel with an entry in the device config has a program of its own.
  std::map<std::string, std::vector<std::uint32_t>> programs;
  for (std::uint32_t number : missing) {
    const std::string& name = circuit_.kernels[number].name;
    programs[build_context_.builder.settings().entry_for(name) != nullptr ? name : ""].push_back(
        number);
  }
  for (const auto& [name, numbers] : programs) build(numbers, name, timer);
}

void KernelSet::build(const std::vector<std::uint32_t>& numbers, const std::string& configured_as,
                      SpanTimer& timer) {
  std::vector<const Kernel*> kernels;
  for (std::uint32_t number : numbers) kernels.push_back(&circuit_.kernels[number]);
  const std::string source = generate(kernels, circuit_.target);
  if (const Log& log = build_context_.log; log.explains(Topic::code_generator)) {
    log.print(
        fmt::format("generated {} of OpenCL C", counted(std::ranges::count(source, '\n'), "line")));
    for (const Kernel* kernel : kernels) {
      log.print(fmt::format(
          "  {}: {} in, {} out, {} of {}", entry_point(*kernel), kernel->inputs.size(),
          kernel->outputs.size(),
          counted(group_count(*kernel, kernel->domain.empty() ? 1 : kernel->domain[0]), "group"),
          counted(group_size(*kernel), "work-item")));
    }
  }
  timer.finish("generate code");
  const cl::Program program = build_context_.builder.build(source, configured_as);
  timer.finish("compile OpenCL");
  for (std::uint32_t number : numbers) {
    auto launcher =
        std::make_unique<Launcher>(program, circuit_.kernels[number], build_context_.device);
    launcher->warm_up(build_context_.queue, placeholder_, circuit_.target.precision);
    launchers_[number] = std::move(launcher);
  }
  build_context_.queue.finish();
  timer.finish("first launches");
}

}  // namespace pinion::opencl
