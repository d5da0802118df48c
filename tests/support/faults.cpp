#include "tests/support/faults.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "opencl/device/api.hpp"

using pinion::testing::Fault;

namespace {

// These are global, because the driver's functions take no context through which a test could pass
// them.
std::atomic<Fault> injected = Fault::none;
std::atomic<std::int64_t> unordered_launches = 0;
std::atomic<std::int64_t> large_bytes = 0;
constexpr std::size_t small_group = 16;
std::mutex withheld_mutex;
std::vector<std::function<void()>> withheld_callbacks;

}  // namespace

pinion::testing::Injection::Injection(Fault fault) { injected = fault; }

/// Callbacks own memory, so the withheld ones are finally called here, to free it.
pinion::testing::Injection::~Injection() {
  const std::scoped_lock lock(withheld_mutex);
  injected = Fault::none;
  for (const auto& callback : std::exchange(withheld_callbacks, {})) callback();
}

std::int64_t pinion::testing::out_of_order_launches() { return unordered_launches; }
std::int64_t pinion::testing::bytes_in_large_buffers() { return large_bytes; }

#define DRIVER_FUNCTION(name) reinterpret_cast<decltype(&(name))>(::dlsym(RTLD_NEXT, #name))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint waits, const cl_event* wait_list, cl_event* event) {
  static const auto real = DRIVER_FUNCTION(clEnqueueNDRangeKernel);
  if (injected == Fault::enqueue_fails) return CL_OUT_OF_RESOURCES;
  if (injected == Fault::groups_are_small && local != nullptr && local[0] > small_group)
    return CL_INVALID_WORK_GROUP_SIZE;
  cl_command_queue_properties properties = 0;
  clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr);
  if ((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0 && waits > 0) ++unordered_launches;
  return real(queue, kernel, axes, offset, global, local, waits, wait_list, event);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void* pattern,
                           size_t pattern_size, size_t offset, size_t size, cl_uint waits,
                           const cl_event* wait_list, cl_event* event) {
  static const auto real = DRIVER_FUNCTION(clEnqueueFillBuffer);
  if (injected == Fault::memory_is_exhausted) return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return real(queue, buffer, pattern, pattern_size, offset, size, waits, wait_list, event);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                      cl_int* status) {
  static const auto real = DRIVER_FUNCTION(clCreateBuffer);
  if (size > 2 << 20) large_bytes += static_cast<std::int64_t>(size);
  return real(context, flags, size, host, status);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                      const char* options, void (*notify)(cl_program, void*), void* data) {
  static const auto real = DRIVER_FUNCTION(clBuildProgram);
  if (injected == Fault::build_fails) return CL_BUILD_PROGRAM_FAILURE;
  return real(program, count, devices, options, notify, data);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                      cl_device_id* devices, cl_uint* count) {
  static const auto real = DRIVER_FUNCTION(clGetDeviceIDs);
  if (injected == Fault::platform_fails) return CL_OUT_OF_HOST_MEMORY;
  return real(platform, type, room, devices, count);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value,
                       size_t* used) {
  static const auto real = DRIVER_FUNCTION(clGetDeviceInfo);
  const cl_int status = real(device, name, size, value, used);
  if (injected == Fault::extensions_are_missing && name == CL_DEVICE_EXTENSIONS && value != nullptr)
    std::fill_n(static_cast<char*>(value), size - 1, ' ');
  if (injected == Fault::arithmetic_is_basic && name == CL_DEVICE_SINGLE_FP_CONFIG &&
      value != nullptr)
    *static_cast<cl_device_fp_config*>(value) &= ~cl_device_fp_config{CL_FP_DENORM | CL_FP_FMA};
  return status;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info name, size_t size, void* value,
                                size_t* used) {
  static const auto real = DRIVER_FUNCTION(clGetKernelWorkGroupInfo);
  const cl_int status = real(kernel, device, name, size, value, used);
  if (injected == Fault::groups_are_small && name == CL_KERNEL_WORK_GROUP_SIZE && value != nullptr)
    *static_cast<size_t*>(value) = small_group;
  return status;
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t size, void* value, size_t* used) {
  static const auto real = DRIVER_FUNCTION(clGetEventInfo);
  const cl_int status = real(event, name, size, value, used);
  if (name != CL_EVENT_COMMAND_EXECUTION_STATUS) return status;
  cl_int& state = *static_cast<cl_int*>(value);
  if (injected == Fault::event_fails && state == CL_COMPLETE) state = CL_OUT_OF_RESOURCES;
  if (injected == Fault::event_never_ends) state = CL_QUEUED;
  return status;
}

cl_int clSetEventCallback(cl_event event, cl_int stage, void (*callback)(cl_event, cl_int, void*),
                          void* data) {
  static const auto real = DRIVER_FUNCTION(clSetEventCallback);
  const std::scoped_lock lock(withheld_mutex);
  if (injected < Fault::event_fails) return real(event, stage, callback, data);
  withheld_callbacks.emplace_back([=] { callback(nullptr, stage, data); });
  return CL_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
