#include "tests/support/faults.hpp"

#include <dlfcn.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "opencl/api.hpp"

using pinion::testing::Fault;

namespace {

// The driver's functions take no context through which a test could reach them.
std::atomic<Fault> injected = Fault::none;
std::mutex withheld_mutex;
std::vector<std::function<void()>> withheld_callbacks;

}  // namespace

pinion::testing::Injection::Injection(Fault fault) { injected = fault; }

/// Callbacks own memory, so those that were withheld come late after all.
pinion::testing::Injection::~Injection() {
  const std::scoped_lock lock(withheld_mutex);
  injected = Fault::none;
  for (const auto& callback : std::exchange(withheld_callbacks, {})) callback();
}

#define DRIVERS(name) reinterpret_cast<decltype(&(name))>(::dlsym(RTLD_NEXT, #name))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint waits, const cl_event* wait_list, cl_event* event) {
  static const auto real = DRIVERS(clEnqueueNDRangeKernel);
  if (injected == Fault::enqueue_fails) return CL_OUT_OF_RESOURCES;
  return real(queue, kernel, axes, offset, global, local, waits, wait_list, event);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void* pattern,
                           size_t pattern_size, size_t offset, size_t size, cl_uint waits,
                           const cl_event* wait_list, cl_event* event) {
  static const auto real = DRIVERS(clEnqueueFillBuffer);
  if (injected == Fault::memory_is_exhausted) return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return real(queue, buffer, pattern, pattern_size, offset, size, waits, wait_list, event);
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t size, void* value, size_t* used) {
  static const auto real = DRIVERS(clGetEventInfo);
  const cl_int status = real(event, name, size, value, used);
  if (name != CL_EVENT_COMMAND_EXECUTION_STATUS) return status;
  cl_int& state = *static_cast<cl_int*>(value);
  if (injected == Fault::event_fails && state == CL_COMPLETE) state = CL_OUT_OF_RESOURCES;
  if (injected == Fault::event_never_ends) state = CL_QUEUED;
  return status;
}

cl_int clSetEventCallback(cl_event event, cl_int stage, void (*callback)(cl_event, cl_int, void*),
                          void* data) {
  static const auto real = DRIVERS(clSetEventCallback);
  const std::scoped_lock lock(withheld_mutex);
  if (injected < Fault::event_fails) return real(event, stage, callback, data);
  withheld_callbacks.emplace_back([=] { callback(nullptr, stage, data); });
  return CL_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
