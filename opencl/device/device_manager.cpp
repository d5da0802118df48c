#include <dlfcn.h>

#include <algorithm>
#include <mutex>

#include "core/support/messages.hpp"
#include "opencl/device/device_choice.hpp"
#include "opencl/device/program.hpp"
#include "opencl/device/signal_keeper.hpp"

namespace pinion {

using opencl::Device;

class DeviceManager::Impl : public std::enable_shared_from_this<Impl> {
 public:
  explicit Impl(const Config& config)
      : log(config), selection(opencl::select_devices(config, log)) {}

  DeviceKernel build(const std::string& source, const std::string& name, const Device& device,
                     const KernelSettings& settings) {
    const opencl::SignalKeeper signals;
    return opencl::attempt("building " + name, [&] {
      const cl::Device& handle = device.handle->device;
      const auto [context, queue] = open(device);
      cl::Program program(context, opencl::write_or_reuse_source(source, name, settings));
      const std::string build_log =
          opencl::compile_user_program(program, handle, settings.flags, name);
      if (settings.shows_log)
        log.print(opencl::describe_build(name, handle, settings.flags, build_log));
      const cl::Kernel kernel = opencl::find_kernel(program, name, "the source");
      return DeviceKernel{device.info,
                          settings,
                          build_log,
                          handle(),
                          context(),
                          queue(),
                          {kernel(), [kernel, self = shared_from_this()](_cl_kernel*) {}}};
    });
  }

  const Log log;
  const opencl::DeviceSelection selection;
  const std::vector<DeviceInfo> infos = infos_of(selection.chosen);

 private:
  /// Returns a device's context and queue. They are created on first use, since a context can take
  /// much memory.
  std::pair<cl::Context, cl::CommandQueue> open(const Device& device) {
    const auto platform_of = [](const Device& one) {
      return cl::Platform(one.handle->device.getInfo<CL_DEVICE_PLATFORM>())();
    };
    const std::scoped_lock lock(mutex_);
    cl::Context& context = contexts_[platform_of(device)];
    if (context() == nullptr) {
      std::vector<cl::Device> siblings;
      for (const Device& other : selection.chosen) {
        if (platform_of(other) == platform_of(device)) siblings.push_back(other.handle->device);
      }
      context = cl::Context(siblings);
    }
    cl::CommandQueue& queue = queues_[device.info.number];
    if (queue() == nullptr)
      queue = cl::CommandQueue(context, device.handle->device, CL_QUEUE_PROFILING_ENABLE);
    return {context, queue};
  }

  std::mutex mutex_;
  std::map<cl_platform_id, cl::Context> contexts_;
  std::map<unsigned, cl::CommandQueue> queues_;
};

DeviceManager::DeviceManager(const Config& config) : impl_(std::make_shared<Impl>(config)) {}

const std::vector<DeviceInfo>& DeviceManager::devices() const { return impl_->infos; }

std::vector<DeviceKernel> DeviceManager::build_kernel(const std::string& source,
                                                      const std::string& name) const {
  std::vector<DeviceKernel> kernels;
  for (const Device& device : impl_->selection.chosen)
    kernels.push_back(impl_->build(source, name, device, device.settings.common));
  return kernels;
}

DeviceKernel DeviceManager::build_kernel(const std::string& source, const std::string& name,
                                         const DeviceInfo& device) const {
  for (const Device& known : impl_->selection.chosen) {
    if (known.info.number == device.number)
      return impl_->build(source, name, known, known.settings.of(name));
  }
  reject("device {} is not among those of this manager", device.number);
}

std::string DeviceManager::device_config() const {
  const opencl::DeviceSelection& selection = impl_->selection;
  return selection.config.rewritten_for(devices(), infos_of(selection.all));
}

std::string DeviceManager::driver_advice() {
  constexpr const char* library = "libnvidia-opencl.so.1";
  const auto is_nvidia = [](const DeviceInfo& device) {
    return device.platform.starts_with("NVIDIA");
  };
  const Log quiet({.log_sink = [](LogLevel, std::string_view) {}});
  if (std::ranges::any_of(infos_of(opencl::find_devices(quiet)), is_nvidia)) return {};
  void* present = ::dlopen(library, RTLD_LAZY);
  if (present == nullptr) return {};
  ::dlclose(present);
  return fmt::format(
      "NVIDIA's driver is installed, but the OpenCL loader shows none of its devices. If "
      "nvidia-smi "
      "lists any, the driver is not registered with the loader. To mend that:\n"
      "  sudo mkdir -p /etc/OpenCL/vendors && echo {} | sudo tee /etc/OpenCL/vendors/nvidia.icd\n"
      "Without root, put that file in a folder of your own, and name it in OCL_ICD_VENDORS.",
      library);
}

std::vector<DeviceInfo> list_devices() { return DeviceManager().devices(); }

}  // namespace pinion
