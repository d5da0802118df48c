#include "opencl/device.hpp"

#include <algorithm>

#include "core/support/messages.hpp"
#include "opencl/api.hpp"
#include "opencl/signal_keeper.hpp"

namespace pinion {
namespace opencl {
namespace {

ExecutionMode kind_of(cl_device_type type) {
  // A simulator claims to be every kind at once.
  if ((type & CL_DEVICE_TYPE_GPU) != 0) return ExecutionMode::gpu;
  return (type & CL_DEVICE_TYPE_CPU) != 0 ? ExecutionMode::cpu : ExecutionMode::acc;
}

bool is_nvidia(const cl::Device& device) {
  return device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_nv_device_attribute_query") !=
         std::string::npos;
}

Device describe(const cl::Platform& platform, const cl::Device& device, std::size_t number) {
  return {.info = {.number = static_cast<unsigned>(number),
                   .kind = kind_of(device.getInfo<CL_DEVICE_TYPE>()),
                   .name = device.getInfo<CL_DEVICE_NAME>(),
                   .platform = platform.getInfo<CL_PLATFORM_NAME>(),
                   .platform_vendor = platform.getInfo<CL_PLATFORM_VENDOR>(),
                   .driver = device.getInfo<CL_DRIVER_VERSION>(),
                   .compute_units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(),
                   .memory_bytes =
                       static_cast<std::int64_t>(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>()),
                   .has_doubles = device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>() != 0},
          .largest_buffer_bytes =
              static_cast<std::int64_t>(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()),
          .has_late_callbacks = is_nvidia(device),
          .handle = std::make_shared<const Device::Handle>(Device::Handle{device})};
}

std::string listing(const std::vector<Device>& devices) {
  if (devices.empty())
    return "there is no OpenCL device; install a driver, such as pocl-opencl-icd";
  std::string text = "the devices are:";
  for (const Device& device : devices) {
    text +=
        fmt::format("\n  {}: {} ({})", device.info.number, device.info.name, device.info.platform);
  }
  return text;
}

/// The devices that the `platform-filter` and `devices` switches allow.
std::vector<Device> permitted_devices(const Config& config) {
  const std::vector<Device> all = find_devices();
  std::vector<Device> allowed = all;
  std::erase_if(allowed, [&](const Device& device) {
    const std::string names = lowercase(device.info.platform + '\n' + device.info.platform_vendor);
    return names.find(lowercase(config.platform_filter)) == std::string::npos;
  });
  if (allowed.empty() && !config.platform_filter.empty()) {
    reject("no OpenCL platform matches '{}'; {}", config.platform_filter, listing(all));
  }
  if (config.devices.empty()) return allowed;
  if (config.devices.size() > 1)
    reject("devices: a simulation runs on one device, but {} were named", config.devices.size());
  for (const Device& device : allowed) {
    if (device.info.number == config.devices[0]) return {device};
  }
  reject("there is no device {}; {}", config.devices[0], listing(allowed));
}

}  // namespace

optimizer::Target Device::target(Schedule schedule, Precision precision) const {
  const cl::Device& device = handle->device;
  if (precision == Precision::f64 && !info.has_doubles)
    reject("{} has no f64; use f32, or another device", info.name);
  const bool is_cpu =
      schedule == Schedule::automatic ? info.kind == ExecutionMode::cpu : schedule == Schedule::cpu;
  return attempt("asking for the limits of " + info.name, [&] {
    const std::int64_t native_floats =
        std::clamp<std::int64_t>(device.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>(), 8, 16);
    const auto argument_words =
        static_cast<std::int64_t>(device.getInfo<CL_DEVICE_MAX_PARAMETER_SIZE>() / 8);
    constexpr std::int64_t other_arguments = 3;
    return optimizer::Target{
        .style = is_cpu ? optimizer::Style::cpu : optimizer::Style::gpu,
        .precision = precision,
        .compute_units = info.compute_units,
        .vector_width = (is_cpu ? native_floats : 4) * 4 / size_of(precision),
        .local_bytes = static_cast<std::int64_t>(std::min<cl_ulong>(
            device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>(), is_cpu ? 2 << 20 : 48 << 10)),
        .most_group_items = static_cast<std::int64_t>(
            std::min<std::size_t>(device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(), 1024)),
        .most_buffers = std::min<std::int64_t>(argument_words, 128) - other_arguments,
        .speaks_ptx =
            is_nvidia(device) && device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>() >= 5};
  });
}

std::vector<Device> find_devices() {
  const SignalKeeper signals;
  std::vector<Device> found;
  std::vector<cl::Platform> platforms;
  try {
    cl::Platform::get(&platforms);
  } catch (const cl::Error&) {
    return found;  // The loader reports having no platform as an error.
  }
  for (const cl::Platform& platform : platforms) {
    try {
      std::vector<cl::Device> devices;
      platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
      for (const cl::Device& device : devices)
        found.push_back(describe(platform, device, found.size()));
    } catch (const cl::Error&) {
      continue;  // A driver without its hardware must not hide the other platforms.
    }
  }
  return found;
}

std::optional<Device> choose_device(const Config& config) {
  std::optional<std::vector<Device>> devices;
  for (const ExecutionMode mode : config.execution_mode) {
    if (mode == ExecutionMode::threads || mode == ExecutionMode::seq) return std::nullopt;
    if (!devices) devices = permitted_devices(config);
    const Device* best = nullptr;
    for (const Device& device : *devices) {
      if (device.info.kind == mode &&
          (best == nullptr || device.info.compute_units > best->info.compute_units))
        best = &device;
    }
    if (best != nullptr) return *best;
  }
  reject("no device suits the execution mode '{}'; {}", config.get("execution-mode"),
         listing(find_devices()));
}

}  // namespace opencl

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> infos;
  for (const opencl::Device& device : opencl::find_devices()) infos.push_back(device.info);
  return infos;
}

}  // namespace pinion
