#include "opencl/generator/generator.hpp"

#include "opencl/generator/kernel_writer.hpp"

namespace pinion::opencl {

std::string generate(const std::vector<const optimizer::Kernel*>& kernels,
                     const optimizer::Target& target) {
  const auto write =
      target.schedule_kind == optimizer::ScheduleKind::gpu ? write_gpu_kernel : write_cpu_kernel;
  std::string text;
  for (const optimizer::Kernel* kernel : kernels) text += '\n' + write(*kernel, target);
  return preamble(target, text) + text;
}

}  // namespace pinion::opencl
