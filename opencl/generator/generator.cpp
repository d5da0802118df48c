#include "opencl/generator/generator.hpp"

#include "opencl/generator/kernel_writer.hpp"
#include "opencl/generator/preamble.hpp"

namespace pinion::opencl {

std::string generate(const std::vector<const optimizer::Kernel*>& kernels,
                     const optimizer::Target& target, std::string text) {
  for (const optimizer::Kernel* kernel : kernels)
    text += '\n' + write_kernel(*kernel, target, KernelForm::launched).text;
  return preamble(target, text) + text;
}

}  // namespace pinion::opencl
