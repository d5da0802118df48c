#include <caf/actor_system_config.hpp>
#include <future>

#include "actors/coordinator.hpp"
#include "actors/device_actor.hpp"
#include "actors/supervisor_link.hpp"

namespace pinion::actors {
namespace {

/// Carries messages between a coordinator, its callers and its device.
class Supervisor final : public caf::event_based_actor {
 public:
  Supervisor(caf::actor_config& config, Compiled compiled, MakeExecutor make_executor)
      : caf::event_based_actor(config),
        coordinator_(std::make_unique<Coordinator>(std::move(compiled))),
        make_executor_(std::move(make_executor)) {}

  caf::behavior make_behavior() override {
    return {[this](const Submission& submission) { react(submission); },
            [this](const StopOrder& order) { react(order); },
            [this](const ReportOrder& order) { react(order); },
            [this](BatchDone& done) { react(std::move(done)); },
            [this](const Built& built) { react(built); },
            [this](const DeviceFailed& failure) {
              device_ = nullptr;  // It has ended. A reset starts another.
              react(failure);
            },
            [this](const Quit&) { quit(); }};
  }

  void on_exit() override {
    if (device_) caf::anon_send(std::exchange(device_, nullptr), Quit{});
    coordinator_.reset();
  }

 private:
  template <class Message>
  void react(Message&& message) {
    coordinator_->handle(std::forward<Message>(message));
    while (std::optional<DeviceOrder> order = coordinator_->next_order()) {
      std::visit([&](auto& one) { caf::anon_send(device(), std::move(one)); }, *order);
    }
  }

  const caf::actor& device() {
    const Compiled& compiled = coordinator_->compiled();
    if (!device_)
      device_ = spawn_device(system(), compiled.config.thread_sharing, address(), compiled.plan,
                             make_executor_(compiled));
    return device_;
  }

  std::unique_ptr<Coordinator> coordinator_;
  MakeExecutor make_executor_;
  caf::actor device_;
};

caf::actor_system_config& configured(caf::actor_system_config& settings, const Config& config) {
  const unsigned threads =
      config.scheduler_threads > 0 ? config.scheduler_threads : std::thread::hardware_concurrency();
  // The default policy, work stealing, polls with sleeps, and takes five times as long to answer.
  return settings.set("scheduler.policy", caf::atom("sharing"))
      .set("scheduler.max-threads", std::max<std::int64_t>(threads, 1))
      .set("scheduler.max-throughput", 16)
      .set("logger.verbosity", caf::atom("quiet"));
}

}  // namespace

class ActorSystem {
 public:
  explicit ActorSystem(const Config& config) : system_(configured(settings_, config)) {}
  caf::actor_system& get() { return system_; }

 private:
  caf::actor_system_config settings_;
  caf::actor_system system_;
};

std::shared_ptr<ActorSystem> make_actor_system(const Config& config) {
  return std::make_shared<ActorSystem>(config);
}

struct SupervisorLink::Handle {
  caf::actor actor;
};

SupervisorLink::SupervisorLink(std::shared_ptr<ActorSystem> system, Compiled compiled,
                               MakeExecutor make_executor)
    : system_(std::move(system)),
      fields_(compiled.fields()),
      supervisor_(std::make_unique<Handle>()) {
  const bool shares_threads = compiled.config.thread_sharing;
  supervisor_->actor = spawn<Supervisor>(system_->get(), shares_threads, std::move(compiled),
                                         std::move(make_executor));
}

SupervisorLink::~SupervisorLink() { caf::anon_send(supervisor_->actor, Quit{}); }

void SupervisorLink::send(Submission submission) const {
  caf::anon_send(supervisor_->actor, std::move(submission));
}

void SupervisorLink::send(StopOrder order) const {
  caf::anon_send(supervisor_->actor, std::move(order));
}

Report SupervisorLink::report() const {
  const auto promise = std::make_shared<std::promise<Report>>();
  caf::anon_send(supervisor_->actor,
                 ReportOrder{[promise](const Report& report) { promise->set_value(report); }});
  return promise->get_future().get();
}

}  // namespace pinion::actors
