#include "actors/supervisor/supervisor_setup.hpp"

#include "actors/supervisor/runtime_context.hpp"

namespace pinion::actors {

SupervisorSetup::SupervisorSetup(const Runtime& runtime, const Circuit& circuit, Compiled compiled)
    : compiled(std::move(compiled)),
      cpu_kernels(detail::Access::data(circuit)->host.kernels),
      callbacks(make_callbacks(detail::Access::data(circuit)->host, this->compiled.plan)),
      device_scheduler(RuntimeContext::of(runtime).device_scheduler()),
      profiler(std::make_shared<Profiler>(this->compiled, RuntimeContext::of(runtime).trace())) {
  if (!this->compiled.contexts) this->compiled.contexts = RuntimeContext::of(runtime).contexts();
  std::vector<std::function<void()>> interrupts;
  for (const detail::ConnectedSensor& sensor : detail::Access::data(circuit)->host.sensors) {
    if (sensor.source.interrupt) interrupts.push_back(sensor.source.interrupt);
  }
  gate = std::make_shared<CallbackGate>(std::move(interrupts));
}

}  // namespace pinion::actors
