#include "actors/supervisor/supervisor_link.hpp"

#include "actors/supervisor/supervisor_actor.hpp"

namespace pinion::actors {
namespace {

/// Destroying an actor system waits for its actors to end. A callback runs inside one of them, so
/// there the destruction is left to another thread.
void shut_down(OwnedSystem* own) {
  std::unique_ptr<OwnedSystem> last(own);
  if (CallbackScope::is_active()) std::thread([last = std::move(last)] {}).detach();
}

Config placed(Config config, const Placement& placement) {
  config.devices = placement.devices;
  config.workers = placement.workers;
  config.partition = placement.partition;
  return config;
}

}  // namespace

std::shared_ptr<caf::actor_system> RuntimeContext::system() {
  std::call_once(has_started_, [&] {
    const std::shared_ptr<OwnedSystem> own(new OwnedSystem(scheduler_threads_), shut_down);
    system_ = {own, &own->system()};
  });
  return system_;
}

struct SupervisorLink::Handle {
  SupervisorHandle actor;
};

SupervisorLink::SupervisorLink(const Runtime& runtime, SupervisorSetup setup,
                               const Circuit& circuit)
    : system_(RuntimeContext::of(runtime).system()),
      runtime_(runtime),
      config_(setup.compiled.config),
      log_(setup.compiled.log),
      circuit_(detail::copy_of(circuit)),
      fields_(setup.compiled.fields()),
      gate_(setup.gate),
      profiler_(setup.profiler),
      supervisor_(std::make_unique<Handle>(Handle{spawn_supervisor(*system_, std::move(setup))})) {
  config_.precision = profiler_->plan()->circuit.target.precision;
}

SupervisorLink::~SupervisorLink() {
  gate_->close();
  profiler_->finish();
  send({ReleaseMessage{}});
}

Simulation SupervisorLink::launch(const Runtime& runtime, const Circuit& circuit, Compiled compiled,
                                  const std::shared_ptr<const Checkpoint>& start) {
  while (true) {
    Simulation simulation(std::make_shared<SupervisorLink>(
        runtime, SupervisorSetup(runtime, circuit, compiled), circuit));
    try {
      simulation.submit({.reset = true, .restore = start}).get();
      return simulation;
    } catch (const DeviceFailure& failure) {
      if (compiled.fallbacks.empty()) throw;
      simulation.link_->gate_->clear_interrupts();
      compiled = fall_back(circuit, compiled, failure.what());
    }
  }
}

Compiled SupervisorLink::compile_for(const Placement& placement) const {
  return compile(circuit_, placed(runtime().config(), placement), log_);
}

void SupervisorLink::set_placement(const Placement& placement) {
  const std::scoped_lock lock(gradients_.turn, mutex_);
  config_ = placed(config_, placement);
  gradients_.latest.reset();
}

Runtime SupervisorLink::runtime() const {
  const std::scoped_lock lock(mutex_);
  return RuntimeContext::with_config(runtime_, config_);
}

std::stop_token SupervisorLink::stop_token() const {
  const std::scoped_lock lock(mutex_);
  return stop_.get_token();
}

void SupervisorLink::request_stop() {
  const std::scoped_lock lock(mutex_);
  std::exchange(stop_, {}).request_stop();
}

void SupervisorLink::send(LinkMessage message) const {
  caf::anon_send(supervisor_->actor, std::move(message));
}

}  // namespace pinion::actors
