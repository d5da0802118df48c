#include "actors/supervisor/supervisor_link.hpp"

#include "actors/supervisor/supervisor_actor.hpp"
#include "allocation/draw.hpp"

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
    if (system_) return;
    const std::shared_ptr<OwnedSystem> own(new OwnedSystem(scheduler_threads_), shut_down);
    system_ = {own, &own->system()};
  });
  return system_;
}

SupervisorLink::SupervisorLink(const Runtime& runtime, const SupervisorSetup& setup,
                               const Circuit& circuit, Send send)
    : runtime_(runtime),
      config_(setup.compiled.config),
      log_(setup.compiled.log),
      circuit_(detail::copy_of(circuit)),
      fields_(setup.compiled.fields()),
      gate_(setup.gate),
      profiler_(setup.profiler),
      send_(std::move(send)) {
  config_.precision = profiler_->plan()->circuit.target.precision;
}

SupervisorLink::SupervisorLink(const Runtime& runtime, SupervisorSetup setup,
                               const Circuit& circuit)
    : SupervisorLink(runtime, setup, circuit, {}) {
  std::shared_ptr<caf::actor_system> system = RuntimeContext::of(runtime).system();
  send_ = [supervisor = spawn<SupervisorActor>(*system, config_.thread_sharing, std::move(setup))](
              LinkMessage message) { post(supervisor, std::move(message)); };
  system_ = std::move(system);
}

SupervisorLink::~SupervisorLink() {
  if (!system_) return;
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

std::shared_ptr<detail::Cancellation> SupervisorLink::cancellation_for(
    const RequestKey& key) const {
  if (!key.id) return nullptr;
  auto cancellation = std::make_shared<detail::Cancellation>();
  cancellation->ask = [link = weak_from_this(), key] {
    if (const auto alive = link.lock()) alive->send({CancelMessage{key.caller, key.id}});
  };
  return cancellation;
}

Future<StatusReport> SupervisorLink::report() const {
  const auto promise = std::make_shared<std::promise<StatusReport>>();
  Future future(promise->get_future());
  send({ReportMessage{[promise](const StatusReport& report) { promise->set_value(report); }}});
  return future;
}

std::shared_ptr<Compiled> SupervisorLink::compile_for(const Placement& placement) const {
  return std::make_shared<Compiled>(compile(circuit_, placed(runtime().config(), placement), log_));
}

Reply SupervisorLink::move_to(const Placement& placement, std::shared_ptr<Compiled> destination,
                              const RequestKey& hold) {
  const auto message = [&](Respond respond) {
    return MoveMessage{std::move(destination), hold, std::move(respond)};
  };
  Reply reply = ask({}, message).get();
  {
    const std::scoped_lock lock(mutex_);
    config_ = placed(config_, placement);
  }
  gradients_.is_stale = true;
  // This frees the old devices' memory, unless a gradient is still using it.
  if (const std::unique_lock turn(gradients_.turn, std::try_to_lock); turn)
    gradients_.latest.reset();
  return reply;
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

CircuitGraph SupervisorLink::graph() const { return allocation::draw(profiler_->plan()->circuit); }

}  // namespace pinion::actors
