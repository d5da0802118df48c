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

void Launcher::launch(const cl::CommandQueue& queue, cl_long time, cl_long first, cl_long last,
                      const std::vector<cl::Event>* after, cl::Event* done) {
  built_.setArg(buffers_, time);
  built_.setArg(buffers_ + 1, first);
  built_.setArg(buffers_ + 2, last);
  const auto items = static_cast<std::size_t>(group_size(kernel_));
  const auto groups =
      static_cast<std::size_t>(group_count(kernel_, first < last ? last - first : length()));
  queue.enqueueNDRangeKernel(built_, cl::NullRange, {groups * items}, {items}, after, done);
}

void Launcher::warm_up(const cl::CommandQueue& queue, const cl::Buffer& any, Precision precision) {
  for (cl_uint argument = 0; argument < buffers_; ++argument) {
    if (argument < kernel_.by_value.size() && kernel_.by_value[argument]) {
      set_number(built_, argument, Array::zeros({}, precision));
    } else {
      built_.setArg(argument, any);
    }
  }
  launch(queue, 0, 0, 0);
}

void check_local_memory(const cl::Kernel& kernel, const std::string& name,
                        const cl::Device& device) {
  const cl_ulong needed = kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device);
  if (needed <= device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>()) return;
  throw Error(fmt::format("the kernel {} needs {} bytes of local memory, more than the device has",
                          name, needed));
}

}  // namespace pinion::opencl
