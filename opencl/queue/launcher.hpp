#pragma once

#include <pinion/array.hpp>

#include "opencl/device/api.hpp"
#include "optimizer/kernel/kernel.hpp"

namespace pinion::opencl {

/// A generated kernel that has been built, ready to launch over a region of its domain.
class Launcher {
 public:
  /// Throws if the kernel does not fit the device.
  Launcher(const cl::Program& program, const optimizer::Kernel& kernel, const cl::Device& device);

  optimizer::Region whole() const { return optimizer::Region::whole(kernel_.domain); }

  cl::Kernel& built() { return built_; }

  /// The region must have all columns, unless the kernel takes a range of them.
  void launch(const cl::CommandQueue& queue, cl_long time, const optimizer::Region& region,
              const std::vector<cl::Event>* after = nullptr, cl::Event* done = nullptr);
  /// Launches the kernel over an empty range, because some drivers finish compiling only at the
  /// first launch. `any` stands in for every buffer argument.
  void warm_up(const cl::CommandQueue& queue, const cl::Buffer& any, Precision precision);

 private:
  const optimizer::Kernel& kernel_;
  cl::Kernel built_;
  cl_uint buffers_;
};

/// Passes a number to a kernel by value.
inline void set_number(cl::Kernel& kernel, cl_uint argument, const Array& number) {
  kernel.setArg(argument, number.bytes().size(), number.bytes().data());
}

/// Sets a kernel's first arguments for a launch that computes nothing: to zero where `by_value`
/// says so, and otherwise to `any`.
void bind_placeholders(cl::Kernel& kernel, const std::vector<bool>& by_value, const cl::Buffer& any,
                       Precision precision);

bool fits_local_memory(const cl::Kernel& kernel, const cl::Device& device);

/// Throws if a kernel needs more local memory than the device has. PoCL would abort the process.
void check_local_memory(const cl::Kernel& kernel, const std::string& name,
                        const cl::Device& device);

}  // namespace pinion::opencl
