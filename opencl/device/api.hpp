// The OpenCL 1.2 API, and helpers for its errors. It is slow to compile, so few files include it.
#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <pinion/error.hpp>
#include <string>

namespace pinion::opencl {

/// Wraps a `cl::Device`, so that other headers can point to one without including OpenCL's.
struct DeviceHandle {
  cl::Device device;
};

/// Returns the name of a status code, such as "CL_OUT_OF_RESOURCES".
std::string status_name(cl_int status);

/// Returns CL_COMPLETE, a higher value while the event is pending, or a lower one after a failure.
cl_int status_of(const cl::Event& event);

/// Returns the most work-items that a group of this kernel may have. A kernel that needs many
/// registers allows fewer than its device does.
std::int64_t group_limit(const cl::Kernel& kernel, const cl::Device& device);

/// Throws an Error for a failed OpenCL call. `doing` says what the call was for.
[[noreturn]] void fail(const std::string& doing, const cl::Error& error);

/// Runs `work`, and passes any failed OpenCL call to `fail`.
template <class Work>
auto attempt(const std::string& doing, const Work& work) {
  try {
    return work();
  } catch (const cl::Error& error) {
    fail(doing, error);
  }
}

}  // namespace pinion::opencl
