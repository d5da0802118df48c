#include "actors/cluster/cluster_device.hpp"

#include <fmt/format.h>

#include <charconv>
#include <pinion/operators.hpp>
#include <thread>

#include "allocation/make_plan.hpp"
#include "opencl/device/cache.hpp"
#include "opencl/executor/executor.hpp"

namespace pinion::actors {
namespace {

/// Returns the device's steps per second for a reaction-diffusion model, on a grid that is larger
/// than most caches.
double measure_speed(const opencl::Device& device, const Config& config) {
  constexpr double min_seconds = 0.05;
  Circuit circuit;
  State u = circuit.state("u", circuit.zeros({2048, 2048}));
  u.set_next(u + 0.2 * laplacian(u, Border::cyclic) + 0.01 * (1 - u) * (u + 0.1));
  const Config quiet{.cache_dir = config.cache_dir};
  const auto plan = std::make_shared<const Plan>(
      allocation::make_plan(circuit, device.target(config.schedule, Precision::f32), quiet, 0));
  const PhaseId phase = plan->circuit.step_phases[0];
  const std::unique_ptr<Executor> executor = opencl::make_executor(plan, device, quiet, Log(quiet));
  executor->prepare({phase});
  for (std::int64_t count = 2;; count *= 2) {
    const Stopwatch stopwatch;
    executor->submit({RunPhase{phase, 0, count}});
    while (!executor->take_finished()) std::this_thread::sleep_for(std::chrono::microseconds(200));
    if (stopwatch.seconds() > min_seconds)
      return static_cast<double>(count * plan->circuit.phases[phase].steps) / stopwatch.seconds();
  }
}

double speed_of(const opencl::Device& device, const Config& config, const Log& log) {
  const opencl::Cache cache(config, opencl::Cache::tuning);
  const std::string key = fmt::format("speed\n{}{} {}", device.identity(),
                                      device.info.compute_units, config.get("schedule"));
  const std::string known = cache.find(key).value_or("");
  double speed = 0;
  std::from_chars(known.data(), known.data() + known.size(), speed);
  if (speed <= 0) cache.store(key, fmt::to_string(speed = measure_speed(device, config)));
  log.explain(Topic::opencl_devices,
              fmt::format("{} has the speed {:.0f}", device.info.name, speed));
  return speed;
}

}  // namespace

std::string ClusterDevice::name() const {
  return fmt::format("device {} ({}){}", device.info.number, device.info.name,
                     worker.empty() ? "" : " of " + worker);
}

ClusterDevice make_cluster_device(const opencl::Device& device, const Config& config,
                                  const Log& log, bool wants_speed) {
  return {{},
          device,
          device.target(config.schedule, Precision::f32),
          device.target(config.schedule, Precision::f64),
          wants_speed ? speed_of(device, config, log) : 1};
}

}  // namespace pinion::actors
