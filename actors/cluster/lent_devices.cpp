#include "actors/cluster/lent_devices.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/support/messages.hpp"
#include "opencl/device/device_choice.hpp"

namespace pinion::actors {

std::vector<opencl::Device> devices_of_worker(Config config, const Log& log) {
  std::erase_if(config.execution_mode,
                [](ExecutionMode mode) { return mode >= ExecutionMode::threads; });
  if (config.execution_mode.empty())
    reject("a worker offers OpenCL devices, so execution-mode needs gpu, acc or cpu");
  const std::vector<opencl::DeviceCandidate> places = opencl::find_device_candidates(config, log);
  std::vector<opencl::Device> devices;
  for (const opencl::DeviceCandidate& place : places) {
    if (!config.devices.empty() || place.mode == places[0].mode)
      devices.push_back(place.device.value());
  }
  return devices;
}

std::vector<opencl::Device> devices_of_rank(const Config& config, const Log& log,
                                            const MpiPlace& place) {
  std::vector<opencl::Device> devices = devices_of_worker(config, log);
  if (!config.devices.empty()) return devices;
  std::erase_if(devices, [platform = devices[0].info.platform](const opencl::Device& one) {
    return one.info.platform != platform;
  });
  // A scheduler may show each rank only its own device.
  return {devices[place.local_rank % devices.size()]};
}

void share_cores_among_ranks(const MpiPlace& place) {
  // PoCL 4 has renamed the variable.
  const std::array variables{"POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"};
  cpu_set_t allowed;
  if (std::ranges::any_of(variables, std::getenv) ||
      ::sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    return;
  const long cores =
      std::min<long>(CPU_COUNT(&allowed), ::sysconf(_SC_NPROCESSORS_ONLN) / place.local_ranks);
  for (const char* variable : variables)
    ::setenv(variable, std::to_string(std::max(cores, 1L)).c_str(), 1);
}

}  // namespace pinion::actors
