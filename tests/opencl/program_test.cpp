#include "opencl/device/program.hpp"

#include "tests/support/helpers.hpp"

namespace pinion::testing {

TEST_CASE("a failed build shows the compiler's log") {
  const Config config = device_config();
  const opencl::Device device = best_device();
  opencl::ProgramBuilder builder(cl::Context(device.handle->device), device, config, Log(config));
  check_mentions(
      error_of([&] { builder.build("kernel void k(global int* a) { a[0] = no_such_name; }"); }),
      {"CL_BUILD_PROGRAM_FAILURE", "no_such_name"});
}

}  // namespace pinion::testing
