// The OpenCL 1.2 API. It is slow to compile, so few files include it.
#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <pinion/error.hpp>
#include <string>

#include "opencl/device/device.hpp"

namespace pinion::opencl {

struct Device::Handle {
  cl::Device device;
};

/// "CL_OUT_OF_RESOURCES"
std::string status_name(cl_int status);

/// CL_COMPLETE, above it while the event is pending, or below it after a failure.
cl_int status_of(const cl::Event& event);

/// Throws an Error that says what was being done.
[[noreturn]] void fail(const std::string& doing, const cl::Error& error);

/// Runs `work`, and turns a failed OpenCL call into such an Error.
template <class Work>
auto attempt(const std::string& doing, const Work& work) {
  try {
    return work();
  } catch (const cl::Error& error) {
    fail(doing, error);
  }
}

}  // namespace pinion::opencl
