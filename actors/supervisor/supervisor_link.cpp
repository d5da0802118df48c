#include <caf/actor_system_config.hpp>

#include "actors/supervisor/supervisor_actor.hpp"

namespace pinion::actors {
namespace {

class OwnSystem {
 public:
  explicit OwnSystem(unsigned threads) : system(configured(threads)) {}

 private:
  caf::actor_system_config& configured(unsigned threads) {
    if (threads == 0) threads = std::thread::hardware_concurrency();
    configure_scheduler(settings_, std::max(threads, 1U));
    return settings_;
  }

  caf::actor_system_config settings_;

 public:
  caf::actor_system system;
};

/// A system waits for its actors to end, which one of them cannot do.
void shut_down(OwnSystem* own) {
  std::unique_ptr<OwnSystem> last(own);
  if (CallbackScope::is_active()) std::thread([last = std::move(last)] {}).detach();
}

}  // namespace

std::shared_ptr<caf::actor_system> Commons::system() {
  std::call_once(has_started_, [&] {
    const std::shared_ptr<OwnSystem> own(new OwnSystem(scheduler_threads_), shut_down);
    system_ = {own, &own->system};
  });
  return system_;
}

SupervisorSetup::SupervisorSetup(const Runtime& runtime, const Circuit& circuit, Compiled compiled)
    : compiled(std::move(compiled)),
      cpu_kernels(detail::Access::data(circuit)->host.kernels),
      hosts(make_hosts(detail::Access::data(circuit)->host, this->compiled.plan)),
      turns(Commons::of(runtime).turns()),
      profiler(std::make_shared<Profiler>(this->compiled, Commons::of(runtime).trace())) {
  std::vector<std::function<void()>> interrupts;
  for (const detail::ConnectedSensor& sensor : detail::Access::data(circuit)->host.sensors) {
    if (sensor.source.interrupt) interrupts.push_back(sensor.source.interrupt);
  }
  gate = std::make_shared<Gate>(std::move(interrupts));
}

struct SupervisorLink::Handle {
  SupervisorHandle actor;
};

SupervisorLink::SupervisorLink(std::shared_ptr<caf::actor_system> system, SupervisorSetup setup,
                               const Circuit& circuit)
    : system_(std::move(system)),
      config_(setup.compiled.config),
      log_(setup.compiled.log),
      fields_(setup.compiled.fields()),

      gate_(setup.gate),
      profiler_(setup.profiler),
      supervisor_(std::make_unique<Handle>(Handle{spawn_supervisor(*system_, std::move(setup))})) {
  *detail::Access::data(circuit_) = *detail::Access::data(circuit);
  config_.precision = profiler_->plan()->circuit.target.precision;
}

SupervisorLink::~SupervisorLink() {
  gate_->close();
  profiler_->finish();
  send({ReleaseOrder{}});
}

Simulation SupervisorLink::launch(const Runtime& runtime, const Circuit& circuit, Compiled compiled,
                                  const std::shared_ptr<const Checkpoint>& start) {
  while (true) {
    Simulation simulation(std::make_shared<SupervisorLink>(
        Commons::of(runtime).system(), SupervisorSetup(runtime, circuit, compiled), circuit));
    try {
      simulation.submit({.reset = true, .restore = start}).get();
      return simulation;
    } catch (const DeviceFailure& failure) {
      if (compiled.fallbacks.empty()) throw;
      simulation.link_->gate_->spare_callbacks();
      compiled = fall_back(circuit, compiled, failure.what());
    }
  }
}

Compiled SupervisorLink::compile_for(const Placement& placement) const {
  Config config = config_;
  config.devices = placement.devices;
  config.workers = placement.workers;
  config.partition = placement.partition;
  return compile(circuit_, config, log_);
}

void SupervisorLink::send(LinkOrder order) const {
  caf::anon_send(supervisor_->actor, std::move(order));
}

}  // namespace pinion::actors
