#include "opencl/device/device.hpp"

#include <algorithm>
#include <iterator>
#include <sstream>

#include "core/support/host_memory.hpp"
#include "core/support/messages.hpp"
#include "opencl/device/api.hpp"
#include "opencl/device/signal_keeper.hpp"

namespace pinion::opencl {
namespace {

/// The address space that a CPU driver's compiler, and the simulation's threads, have yet to take.
constexpr std::int64_t reserve_for_driver = std::int64_t{512} << 20;

ExecutionMode kind_of(cl_device_type type) {
  // A simulator claims to be every kind at once.
  if ((type & CL_DEVICE_TYPE_GPU) != 0) return ExecutionMode::gpu;
  return (type & CL_DEVICE_TYPE_CPU) != 0 ? ExecutionMode::cpu : ExecutionMode::acc;
}

bool is_nvidia(const cl::Device& device) {
  return device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_nv_device_attribute_query") !=
         std::string::npos;
}

std::int64_t max_resident_groups(const Device& device, bool has_cpu_schedule) {
  if (has_cpu_schedule) return 1;
  // With its optimiser on, PoCL 3.1 gives wrong results for resident kernels that have barriers.
  if (device.info.platform == "Portable Computing Language") return 0;
  // From this generation on, NVIDIA's GPUs have loads that acquire and sums that release.
  const cl::Device& handle = device.handle->device;
  return is_nvidia(handle) && handle.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>() >= 7
             ? device.info.compute_units
             : 1;
}

std::vector<std::string> words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

Device describe(const cl::Platform& platform, const cl::Device& device, std::size_t number) {
  auto memory = static_cast<std::int64_t>(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>());
  // A CPU's buffers are in this process, and PoCL aborts if it cannot allocate one.
  if (kind_of(device.getInfo<CL_DEVICE_TYPE>()) == ExecutionMode::cpu)
    memory = std::min(memory, allocatable_bytes(reserve_for_driver).value_or(memory));
  return {.info = {.number = static_cast<unsigned>(number),
                   .kind = kind_of(device.getInfo<CL_DEVICE_TYPE>()),
                   .name = device.getInfo<CL_DEVICE_NAME>(),
                   .platform = platform.getInfo<CL_PLATFORM_NAME>(),
                   .platform_vendor = platform.getInfo<CL_PLATFORM_VENDOR>(),
                   .driver = device.getInfo<CL_DRIVER_VERSION>(),
                   .compute_units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(),
                   .memory_bytes = memory,
                   .has_doubles = device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>() != 0,
                   .has_out_of_order_queues = (device.getInfo<CL_DEVICE_QUEUE_PROPERTIES>() &
                                               CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0,
                   .extensions = words_of(device.getInfo<CL_DEVICE_EXTENSIONS>())},
          .largest_buffer_bytes =
              static_cast<std::int64_t>(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()),
          .has_late_callbacks = is_nvidia(device),
          .has_subnormals = (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_DENORM) != 0,
          .handle = std::make_shared<const DeviceHandle>(DeviceHandle{device})};
}

}  // namespace

optimizer::Target Device::target(Schedule schedule, Precision precision) const {
  const cl::Device& device = handle->device;
  const bool is_cpu =
      schedule == Schedule::automatic ? info.kind == ExecutionMode::cpu : schedule == Schedule::cpu;
  return attempt("asking for the limits of " + info.name, [&] {
    const std::int64_t native_floats =
        std::clamp<std::int64_t>(device.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>(), 8, 16);
    const auto argument_words =
        static_cast<std::int64_t>(device.getInfo<CL_DEVICE_MAX_PARAMETER_SIZE>() / 8);
    constexpr std::int64_t other_arguments = 3;
    const cl_device_fp_config arithmetic = precision == Precision::f32
                                               ? device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>()
                                               : device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>();
    const bool is_cpu_device = info.kind == ExecutionMode::cpu;
    return optimizer::Target{
        .schedule_kind = is_cpu ? optimizer::ScheduleKind::cpu : optimizer::ScheduleKind::gpu,
        .precision = precision,
        .compute_units = info.compute_units,
        .vector_width = (is_cpu ? native_floats : 4) * 4 / size_of(precision),
        .local_bytes = static_cast<std::int64_t>(std::min<cl_ulong>(
            device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>(), is_cpu ? 2 << 20 : 48 << 10)),
        .max_group_items = static_cast<std::int64_t>(
            std::min<std::size_t>(device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(), 1024)),
        .max_buffers = std::min<std::int64_t>(argument_words, 128) - other_arguments,
        .has_ptx =
            is_nvidia(device) && device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>() >= 5,
        .has_fma = (arithmetic & CL_FP_FMA) != 0,
        // After a barrier, Intel's CPU compiler can give a work-item the `-x` of another.
        .hides_negation = is_cpu_device && !is_cpu && info.platform_vendor.starts_with("Intel"),
        .cpu_vector_width = is_cpu_device ? native_floats * 4 / size_of(precision) : 0,
        .max_resident_groups = max_resident_groups(*this, is_cpu),
        .launch_seconds = is_cpu_device ? 10e-6 : 4.2e-6};
  });
}

std::vector<Device> find_devices(const Log& log) {
  const SignalKeeper signals;
  std::vector<Device> found;
  std::vector<cl::Platform> platforms;
  try {
    cl::Platform::get(&platforms);
  } catch (const cl::Error&) {
    return found;  // The loader reports having no platform as an error.
  }
  for (const cl::Platform& platform : platforms) {
    std::string name = "without a name";
    try {
      name = platform.getInfo<CL_PLATFORM_NAME>();
      log.explain(Topic::opencl_platform, fmt::format("found the platform {}, {}", name,
                                                      platform.getInfo<CL_PLATFORM_VERSION>()));
      std::vector<cl::Device> devices;
      platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
      for (const cl::Device& device : devices)
        found.push_back(describe(platform, device, found.size()));
    } catch (const cl::Error& error) {
      if (error.err() == CL_DEVICE_NOT_FOUND) continue;
      log.warn(fmt::format("skipping the OpenCL platform {}: {} gave {}", name, error.what(),
                           status_name(error.err())));
    }
  }
  return found;
}

std::vector<DeviceInfo> infos_of(const std::vector<Device>& devices) {
  std::vector<DeviceInfo> infos(devices.size());
  std::ranges::transform(devices, infos.begin(), &Device::info);
  return infos;
}

}  // namespace pinion::opencl
