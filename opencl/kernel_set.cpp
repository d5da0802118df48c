#include "opencl/kernel_set.hpp"

#include <algorithm>
#include <set>

#include "core/support/messages.hpp"
#include "opencl/generator/generator.hpp"

namespace pinion::opencl {

using optimizer::Kernel;
using optimizer::Task;

KernelSet::KernelSet(const optimizer::KernelCircuit& circuit, const Workshop& workshop)
    : circuit_(circuit),
      workshop_(workshop),
      placeholder_(workshop.context, CL_MEM_READ_WRITE, 1024) {}

void KernelSet::prepare(const optimizer::Phase& phase, Laps& laps) {
  std::set<std::uint32_t> missing;
  for (const Task& task : phase.tasks) {
    if (task.kind == Task::launch && !launchers_[task.subject]) missing.insert(task.subject);
    if (task.kind == Task::call && !circuit_.calls_host(task) && !routines_[task.subject]) {
      routines_[task.subject] = make_routine(circuit_.calls[task.subject].call, workshop_);
      laps.finish("prepare routines");
    }
  }
  // A kernel with an entry in the device config has a program of its own.
  std::map<std::string, std::vector<std::uint32_t>> programs;
  for (std::uint32_t number : missing) {
    const std::string& name = circuit_.kernels[number].name;
    programs[workshop_.builder.settings().entry_for(name) != nullptr ? name : ""].push_back(number);
  }
  for (const auto& [name, numbers] : programs) build(numbers, name, laps);
}

void KernelSet::build(const std::vector<std::uint32_t>& numbers, const std::string& configured_as,
                      Laps& laps) {
  std::vector<const Kernel*> kernels;
  for (std::uint32_t number : numbers) kernels.push_back(&circuit_.kernels[number]);
  const std::string source = generate(kernels, circuit_.target);
  if (const Log& log = workshop_.log; log.explains(Topic::code_generator)) {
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
  laps.finish("generate code");
  const cl::Program program = workshop_.builder.build(source, configured_as);
  laps.finish("compile OpenCL");
  for (std::uint32_t number : numbers) {
    auto launcher = std::make_unique<Launcher>(program, circuit_.kernels[number], workshop_.device);
    launcher->warm_up(workshop_.queue, placeholder_, circuit_.target.precision);
    launchers_[number] = std::move(launcher);
  }
  workshop_.queue.finish();
  laps.finish("first launches");
}

}  // namespace pinion::opencl
