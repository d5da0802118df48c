#include <caf/typed_event_based_actor.hpp>

#include "actors/base/spinning.hpp"
#include "actors/cluster/team_actor.hpp"
#include "actors/device/device_actor.hpp"
#include "actors/host/host_actor.hpp"
#include "actors/supervisor/coordinator.hpp"
#include "actors/supervisor/supervisor_actor.hpp"
#include "core/fields/encoding.hpp"

namespace pinion {
namespace actors {
namespace {

constexpr caf::atom_value error_category = caf::atom("pinion");

caf::error to_error(const std::exception_ptr& failure) {
  const auto make = [](ErrorCode code, std::string text) {
    return caf::error(static_cast<std::uint8_t>(code), error_category,
                      caf::make_message(std::move(text)));
  };
  try {
    std::rethrow_exception(failure);
  } catch (const InputError& error) {
    return make(ErrorCode::bad_input, error.what());
  } catch (const std::exception& error) {
    return make(ErrorCode::failed, error.what());
  }
}

/// Carries messages between a coordinator, its callers, its device and the user's functions.
class SupervisorActor final : public SupervisorHandle::base {
 public:
  SupervisorActor(caf::actor_config& config, SupervisorSetup setup)
      : SupervisorHandle::base(config),
        coordinator_(std::make_unique<Coordinator>(std::move(setup.compiled), setup.profiler)),
        profiler_(setup.profiler),
        cpu_kernels_(std::move(setup.cpu_kernels)),
        turns_(std::move(setup.turns)),
        gate_(std::move(setup.gate)),
        lingering_(!switches().thread_sharing) {
    for (auto& [id, host] : setup.hosts) add_host(id, std::move(host));
  }

  behavior_type make_behavior() override {
    return {
        [this](Request& request) {
          return ask([&](Respond respond) {
            return Submission{std::move(request), caller(), std::move(respond)};
          });
        },
        [this](messages::Stop) {
          return ask([](Respond respond) { return StopOrder{std::move(respond)}; });
        },
        [this](messages::Wait) {
          return ask([](Respond respond) { return WaitOrder{std::move(respond)}; });
        },
        [this](messages::GetStatus) {
          Status status;
          coordinator_->handle(ReportOrder{[&](const Report& report) { status = report.status; }});
          return status;
        },
        [this](messages::GetFields) { return messages::Fields{coordinator_->compiled().fields()}; },
        [this](const messages::Subscribe& order) { return subscribe(order); },
        [this](messages::Unsubscribe order) { react(UnsubscribeOrder{order.number}); },
        [this](LinkOrder& link) {
          std::visit([&](auto& order) { react(std::move(order)); }, link.order);
        },
        [this](FromDevice& message) {
          if (message.generation != generation_) return;
          std::visit([&](auto& news) { react(std::move(news)); }, message.news);
        },
        [this](HostDone& done) { react(std::move(done)); }};
  }

  void on_exit() override {
    const CallbackScope scope;
    gate_->close();
    send_order(AbandonDevice{});
    for (const auto& [id, actor] : std::exchange(hosts_, {})) caf::anon_send(actor, Quit{});
    subscribers_.clear();
    cpu_kernels_.clear();
    coordinator_.reset();
    profiler_->finish();
  }

 private:
  const Config& switches() const { return coordinator_->compiled().config; }
  Caller caller() { return current_sender() ? current_sender()->id() : 0; }

  /// Hands on the order that `make` builds round a response to the present message.
  template <class Make>
  caf::typed_response_promise<Reply> ask(const Make& make) {
    auto promise = make_response_promise<Reply>();
    react(make([promise](Outcome outcome) mutable {
      if (auto* reply = std::get_if<Reply>(&outcome)) {
        promise.deliver(std::move(*reply));
      } else {
        promise.deliver(to_error(std::get<std::exception_ptr>(outcome)));
      }
    }));
    return promise;
  }

  caf::typed_response_promise<messages::Unsubscribe> subscribe(const messages::Subscribe& order) {
    auto promise = make_response_promise<messages::Unsubscribe>();
    const SubscriberId id = ++last_subscriber_;
    subscribers_[id] = order.subscriber;
    react(SubscribeOrder{id, order.recordings, caller(), [=, this](Outcome outcome) mutable {
                           if (const auto* failure = std::get_if<std::exception_ptr>(&outcome)) {
                             promise.deliver(to_error(*failure));
                             caf::anon_send(this, messages::Unsubscribe{id});
                           } else {
                             promise.deliver(messages::Unsubscribe{id});
                           }
                         }});
    return promise;
  }

  template <class Message>
  void react(Message message) {
    {
      // An answer that nobody wants is destroyed here, and may own a subscription or a simulation.
      const CallbackScope scope;
      const double start = clock_seconds();
      try {
        take(std::move(message));
        send_orders();
      } catch (const std::exception& error) {
        coordinator_->handle(DeviceFailed{std::string("the supervisor failed: ") + error.what()});
        send_orders();
      }
      if (profiler_->is_tracing()) {
        const bool is_answer =
            std::is_same_v<Message, BatchDone> || std::is_same_v<Message, HostDone>;
        profiler_->trace({"supervisor",
                          is_answer ? "take an answer" : "take a message",
                          {},
                          start,
                          clock_seconds()});
      }
    }
    lingering_.after_message(mailbox());
  }

  template <class Message>
  void take(Message message) {
    coordinator_->handle(std::move(message));
  }

  void take(Opened opened) {
    // After a move, the frames that sensors have read ahead are still wanted.
    const optimizer::KernelCircuit& circuit = coordinator_->compiled().plan->circuit;
    for (const optimizer::Port& port : circuit.sensors) {
      const optimizer::Channel& channel = circuit.channels[port.channel];
      for (std::size_t slot = 0; has_moved_ && memory_ && slot < channel.slots; ++slot)
        std::copy_n((*memory_)[port.channel][slot].get(),
                    encoded_bytes(channel.type, channel.encoding),
                    opened.memory[port.channel][slot].get());
    }
    has_moved_ = false;
    memory_ = std::make_shared<const ChannelMemory>(std::move(opened.memory));
  }

  void take(SubscribeFunction subscriber) {
    add_host({HostId::subscriber, subscriber.order.subscriber}, std::move(subscriber.host));
    coordinator_->handle(subscriber.order);
  }

  void take(UnsubscribeOrder order) {
    if (const auto own = hosts_.extract({HostId::subscriber, order.subscriber}))
      caf::anon_send(own.mapped(), Quit{});
    subscribers_.erase(order.subscriber);
    coordinator_->handle(order);
  }

  void take(ReleaseOrder /*order*/) { quit(); }

  void add_host(HostId id, Host host) {
    hosts_[id] = spawn_host(system(), switches().cpu_kernel_thread_sharing, address(),
                            std::move(host), gate_);
  }

  void send_orders() {
    while (std::optional<Order> order = coordinator_->next_order())
      std::visit([&](auto& one) { send_order(std::move(one)); }, *order);
  }

  template <class ForDevice>
  void send_order(ForDevice order) {
    if (!device_) device_ = start_device();
    caf::anon_send(device_, std::move(order));
  }

  caf::actor start_device() {
    const Compiled& compiled = coordinator_->compiled();
    if (compiled.spread)
      return spawn_team(system(),
                        {compiled.config, compiled.log, address(), generation_, compiled.spread});
    // The interpreter's threads are the system's to schedule.
    return spawn_device(
        system(),
        {switches().thread_sharing, address(), generation_, compiled.plan, compiled.make_executor(),
         compiled.place.device ? turns_ : std::make_shared<Turns>(), profiler_->is_tracing()});
  }

  void send_order(AbandonDevice order) {
    if (device_) caf::anon_send(std::exchange(device_, nullptr), Quit{});
    ++generation_;
    if (!order.has_moved) return;
    has_moved_ = true;
    while (!hosts_.empty() && hosts_.begin()->first.role == HostId::kernel)
      caf::anon_send(hosts_.extract(hosts_.begin()).mapped(), Quit{});
    for (auto& [id, host] : make_kernel_hosts(cpu_kernels_, coordinator_->compiled().plan))
      add_host(id, std::move(host));
  }

  void send_order(CallHost call) {
    const auto own = hosts_.find(call.host);
    if (own == hosts_.end()) return send_to_subscriber(call.host, std::move(call.samples));
    call.memory = memory_;
    caf::anon_send(own->second, std::move(call));
  }

  /// One that has ended, or that refuses its samples, has cancelled.
  void send_to_subscriber(HostId id, Reply samples) {
    const SubscriberActor& subscriber = subscribers_.at(id.number);
    if (!subscriber) return take(UnsubscribeOrder{id.number});
    request(subscriber, caf::infinite, std::move(samples))
        .then(
            [=, this, sent = clock_seconds()] {
              react(HostDone{.host = id, .start = sent, .seconds = clock_seconds() - sent});
            },
            [=, this](const caf::error&) { react(UnsubscribeOrder{id.number}); });
  }

  std::unique_ptr<Coordinator> coordinator_;
  std::shared_ptr<Profiler> profiler_;
  std::vector<CpuOperator> cpu_kernels_;
  std::shared_ptr<Turns> turns_;
  std::shared_ptr<Gate> gate_;
  Lingering lingering_;

  caf::actor device_;
  std::uint64_t generation_ = 0;
  std::shared_ptr<const ChannelMemory> memory_;
  bool has_moved_ = false;
  std::map<HostId, caf::actor> hosts_;
  /// Those that are the service's own actors.
  std::map<SubscriberId, SubscriberActor> subscribers_;
  SubscriberId last_subscriber_ = 0;
};

}  // namespace

SupervisorHandle spawn_supervisor(caf::actor_system& system, SupervisorSetup setup) {
  const bool shares_threads = setup.compiled.config.thread_sharing;
  return spawn<SupervisorActor>(system, shares_threads, std::move(setup));
}

}  // namespace actors

Supervisor spawn_supervisor(caf::actor_system& system, const Runtime& runtime,
                            const Circuit& circuit) {
  const actors::SupervisorHandle supervisor = actors::spawn_supervisor(
      system, {runtime, circuit,
               actors::compile(circuit, runtime.config(), actors::Commons::of(runtime).log())});
  caf::anon_send(supervisor, actors::LinkOrder{actors::Submission{
                                 {.reset = true}, 0, [](const actors::Outcome&) {}}});
  return supervisor;
}

std::string message_of(const caf::error& error) {
  const bool is_ours =
      error.category() == actors::error_category && error.context().match_elements<std::string>();
  return is_ours ? error.context().get_as<std::string>(0) : caf::to_string(error);
}

}  // namespace pinion
