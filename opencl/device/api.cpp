#include "opencl/device/api.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace pinion::opencl {

std::string status_name(cl_int status) {
#define NAMED(code) \
  { code, #code }
  const std::map<cl_int, const char*> names{NAMED(CL_DEVICE_NOT_AVAILABLE),
                                            NAMED(CL_COMPILER_NOT_AVAILABLE),
                                            NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
                                            NAMED(CL_OUT_OF_RESOURCES),
                                            NAMED(CL_OUT_OF_HOST_MEMORY),
                                            NAMED(CL_BUILD_PROGRAM_FAILURE),
                                            NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
                                            NAMED(CL_INVALID_VALUE),
                                            NAMED(CL_INVALID_COMMAND_QUEUE),
                                            NAMED(CL_INVALID_BUILD_OPTIONS),
                                            NAMED(CL_INVALID_WORK_GROUP_SIZE),
                                            NAMED(CL_INVALID_BUFFER_SIZE)};
#undef NAMED
  const auto found = names.find(status);
  return found != names.end() ? found->second : fmt::format("status {}", status);
}

cl_int status_of(const cl::Event& event) {
  cl_int status = CL_COMPLETE;
  const cl_int failure =
      clGetEventInfo(event(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return failure != CL_SUCCESS ? failure : status;
}

std::int64_t group_limit(const cl::Kernel& kernel, const cl::Device& device) {
  const std::size_t limit = kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device);
  return std::max<std::int64_t>(static_cast<std::int64_t>(limit), 1);
}

void fail(const std::string& doing, const cl::Error& error) {
  const bool lacks_memory = error.err() == CL_MEM_OBJECT_ALLOCATION_FAILURE;
  throw Error(fmt::format("{} while {}: {} gave {}",
                          lacks_memory ? "the device ran out of memory" : "OpenCL failed", doing,
                          error.what(), status_name(error.err())));
}

}  // namespace pinion::opencl
