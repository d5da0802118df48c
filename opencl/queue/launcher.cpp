#include "opencl/queue/launcher.hpp"

#include <fmt/format.h>

#include "opencl/generator/launch_shape.hpp"

namespace pinion::opencl {

Launcher::Launcher(const cl::Program& program, const optimizer::Kernel& kernel,
                   const cl::Device& device)
    : kernel_(kernel),
      built_(program, entry_point(kernel).c_str()),
      buffers_(static_cast<cl_uint>(kernel.inputs.size() + kernel.outputs.size())) {
  check_local_memory(built_, kernel.name, device);
}

void Launcher::launch(const cl::CommandQueue& queue, cl_long time, const optimizer::Region& region,
                      const std::vector<cl::Event>* after, cl::Event* done) {
  cl_uint argument = buffers_;
  built_.setArg(argument++, time);
  for (std::size_t axis = 0; axis < (kernel_.takes_columns ? 2 : 1); ++axis) {
    built_.setArg(argument++, cl_long{region.along(axis).first});
    built_.setArg(argument++, cl_long{region.along(axis).end()});
  }
  const auto items = static_cast<std::size_t>(group_size(kernel_));
  const auto groups =
      static_cast<std::size_t>(group_count(kernel_, region.is_empty() ? whole() : region));
  queue.enqueueNDRangeKernel(built_, cl::NullRange, {groups * items}, {items}, after, done);
}

void Launcher::warm_up(const cl::CommandQueue& queue, const cl::Buffer& any, Precision precision) {
  std::vector<bool> by_value = kernel_.by_value;
  by_value.resize(buffers_);
  bind_placeholders(built_, by_value, any, precision);
  launch(queue, 0, {{}, whole().columns});
}

void bind_placeholders(cl::Kernel& kernel, const std::vector<bool>& by_value, const cl::Buffer& any,
                       Precision precision) {
  for (cl_uint argument = 0; argument < by_value.size(); ++argument) {
    if (by_value[argument]) {
      set_number(kernel, argument, Array::zeros({}, precision));
    } else {
      kernel.setArg(argument, any);
    }
  }
}

bool fits_local_memory(const cl::Kernel& kernel, const cl::Device& device) {
  return kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device) <=
         device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>();
}

void check_local_memory(const cl::Kernel& kernel, const std::string& name,
                        const cl::Device& device) {
  if (fits_local_memory(kernel, device)) return;
  throw Error(fmt::format("the kernel {} needs {} bytes of local memory, more than the device has",
                          name, kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device)));
}

}  // namespace pinion::opencl
