#include "actors/supervisor/supervisor_actor.hpp"

#include <caf/typed_event_based_actor.hpp>

#include "actors/base/spin_wait.hpp"
#include "actors/cluster/group_actor.hpp"
#include "actors/compile/compile.hpp"
#include "actors/device/device_actor.hpp"
#include "actors/host/callback_actor.hpp"
#include "actors/supervisor/coordinator.hpp"
#include "actors/supervisor/runtime_context.hpp"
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

/// Carries messages between a coordinator, its callers, its device actor and the callback actors.
class SupervisorActor final : public SupervisorHandle::base {
 public:
  SupervisorActor(caf::actor_config& config, SupervisorSetup setup)
      : SupervisorHandle::base(config),
        coordinator_(std::make_unique<Coordinator>(std::move(setup.compiled), setup.profiler)),
        profiler_(setup.profiler),
        cpu_kernels_(std::move(setup.cpu_kernels)),
        device_scheduler_(std::move(setup.device_scheduler)),
        gate_(std::move(setup.gate)),
        spin_wait_(!switches().thread_sharing) {
    for (auto& [id, callback] : setup.callbacks) add_callback(id, std::move(callback));
  }

  behavior_type make_behavior() override {
    return {
        [this](Request& request) {
          return ask([&](Respond respond) {
            return Submission{std::move(request), caller(), std::move(respond)};
          });
        },
        [this](messages::Stop) {
          return ask([](Respond respond) { return StopMessage{std::move(respond)}; });
        },
        [this](messages::Wait) {
          return ask([](Respond respond) { return WaitMessage{std::move(respond)}; });
        },
        [this](messages::GetStatus) {
          Status status;
          coordinator_->handle(
              ReportMessage{[&](const StatusReport& report) { status = report.status; }});
          return status;
        },
        [this](messages::GetFields) { return messages::Fields{coordinator_->compiled().fields()}; },
        [this](const messages::Subscribe& message) { return subscribe(message); },
        [this](messages::Unsubscribe message) { react(UnsubscribeMessage{message.number}); },
        [this](LinkMessage& link) {
          std::visit([&](auto& message) { react(std::move(message)); }, link.message);
        },
        [this](DeviceEvent& message) {
          if (message.generation != generation_) return;
          std::visit([&](auto& event) { react(std::move(event)); }, message.event);
        },
        [this](CallbackDone& done) { react(std::move(done)); }};
  }

  void on_exit() override {
    const CallbackScope scope;
    gate_->close();
    send_message(AbandonDevice{});
    for (const auto& [id, actor] : std::exchange(callback_actors_, {}))
      caf::anon_send(actor, Quit{});
    subscribers_.clear();
    cpu_kernels_.clear();
    coordinator_.reset();
    profiler_->finish();
  }

 private:
  const Config& switches() const { return coordinator_->compiled().config; }
  Caller caller() { return current_sender() ? current_sender()->id() : 0; }

  /// Handles the message that `make` builds from a response function. That function answers the CAF
  /// request that is being processed.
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

  caf::typed_response_promise<messages::Unsubscribe> subscribe(const messages::Subscribe& message) {
    auto promise = make_response_promise<messages::Unsubscribe>();
    const SubscriberId id = ++last_subscriber_;
    subscribers_[id] = message.subscriber;
    react(SubscribeMessage{id, message.recordings, caller(), [=, this](Outcome outcome) mutable {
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
      // A reply that nobody waits for is destroyed here, and it may own a subscription or a
      // simulation.
      const CallbackScope scope;
      const double start = clock_seconds();
      try {
        handle(std::move(message));
        send_messages();
      } catch (const std::exception& error) {
        coordinator_->handle(DeviceFailed{std::string("the supervisor failed: ") + error.what()});
        send_messages();
      }
      if (profiler_->is_tracing()) {
        const bool is_answer =
            std::is_same_v<Message, BatchDone> || std::is_same_v<Message, CallbackDone>;
        profiler_->trace({"supervisor",
                          is_answer ? "take an answer" : "take a message",
                          {},
                          start,
                          clock_seconds()});
      }
    }
    // CAF ends an actor that has lost its last handle only once it is idle, which a supervisor that
    // spins through a background run never is. One reference belongs to the running handler.
    if (ctrl()->strong_refs > 1) spin_wait_.after_message(mailbox());
  }

  template <class Message>
  void handle(Message message) {
    coordinator_->handle(std::move(message));
  }

  void handle(ChannelsReady ready) {
    // After a move, the frames that sensors have read ahead are copied into the new channel memory.
    const optimizer::KernelCircuit& circuit = coordinator_->compiled().plan->circuit;
    for (const optimizer::Port& port : circuit.sensors) {
      const optimizer::Channel& channel = circuit.channels[port.channel];
      for (std::size_t slot = 0; has_moved_ && memory_ && slot < channel.slots; ++slot)
        std::copy_n((*memory_)[port.channel][slot].get(),
                    encoded_bytes(channel.type, channel.encoding),
                    ready.memory[port.channel][slot].get());
    }
    has_moved_ = false;
    memory_ = std::make_shared<const ChannelMemory>(std::move(ready.memory));
  }

  void handle(SubscribeCallbackMessage subscriber) {
    add_callback({CallbackId::subscriber, subscriber.message.subscriber},
                 std::move(subscriber.callback));
    coordinator_->handle(subscriber.message);
  }

  void handle(UnsubscribeMessage message) {
    if (const auto own = callback_actors_.extract({CallbackId::subscriber, message.subscriber}))
      caf::anon_send(own.mapped(), Quit{});
    subscribers_.erase(message.subscriber);
    coordinator_->handle(message);
  }

  void handle(ReleaseMessage /*message*/) { quit(); }

  void add_callback(CallbackId id, HostCallback callback) {
    callback_actors_[id] = spawn_callback_actor(system(), switches().cpu_kernel_thread_sharing,
                                                address(), std::move(callback), gate_);
  }

  void send_messages() {
    while (std::optional<OutgoingMessage> message = coordinator_->next_message())
      std::visit([&](auto& one) { send_message(std::move(one)); }, *message);
  }

  template <class DeviceMessage>
  void send_message(DeviceMessage message) {
    if (!device_) device_ = start_device();
    caf::anon_send(device_, std::move(message));
  }

  caf::actor start_device() {
    const Compiled& compiled = coordinator_->compiled();
    if (compiled.distribution)
      return spawn_group(
          system(), {compiled.config, compiled.log, address(), generation_, compiled.distribution});
    // The interpreter gets a scheduler of its own, since the operating system schedules its
    // threads.
    return spawn_device(
        system(),
        {switches().thread_sharing, address(), generation_, compiled.plan, compiled.make_executor(),
         compiled.candidate.device ? device_scheduler_ : std::make_shared<DeviceScheduler>(),
         profiler_->is_tracing()});
  }

  void send_message(AbandonDevice message) {
    if (device_) caf::anon_send(std::exchange(device_, nullptr), Quit{});
    ++generation_;
    if (!message.has_moved) return;
    has_moved_ = true;
    while (!callback_actors_.empty() && callback_actors_.begin()->first.role == CallbackId::kernel)
      caf::anon_send(callback_actors_.extract(callback_actors_.begin()).mapped(), Quit{});
    for (auto& [id, callback] : make_kernel_callbacks(cpu_kernels_, coordinator_->compiled().plan))
      add_callback(id, std::move(callback));
  }

  void send_message(RunCallback call) {
    const auto own = callback_actors_.find(call.callback);
    if (own == callback_actors_.end())
      return send_to_subscriber(call.callback, std::move(call.samples));
    call.memory = memory_;
    caf::anon_send(own->second, std::move(call));
  }

  /// Sends samples to a subscriber actor. One that has ended, or that answers with an error, is
  /// unsubscribed.
  void send_to_subscriber(CallbackId id, Reply samples) {
    const SubscriberActor& subscriber = subscribers_.at(id.number);
    if (!subscriber) return handle(UnsubscribeMessage{id.number});
    request(subscriber, caf::infinite, std::move(samples))
        .then(
            [=, this, sent = clock_seconds()] {
              react(CallbackDone{.callback = id, .start = sent, .seconds = clock_seconds() - sent});
            },
            [=, this](const caf::error&) { react(UnsubscribeMessage{id.number}); });
  }

  std::unique_ptr<Coordinator> coordinator_;
  std::shared_ptr<Profiler> profiler_;
  std::vector<CpuOperator> cpu_kernels_;
  std::shared_ptr<DeviceScheduler> device_scheduler_;
  std::shared_ptr<CallbackGate> gate_;
  SpinWait spin_wait_;

  caf::actor device_;
  std::uint64_t generation_ = 0;
  std::shared_ptr<const ChannelMemory> memory_;
  bool has_moved_ = false;
  std::map<CallbackId, caf::actor> callback_actors_;
  /// The subscribers that are actors of the embedding program, rather than functions.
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
      system,
      {runtime, circuit,
       actors::compile(circuit, runtime.config(), actors::RuntimeContext::of(runtime).log())});
  caf::anon_send(supervisor, actors::LinkMessage{actors::Submission{
                                 {.reset = true}, 0, [](const actors::Outcome&) {}}});
  return supervisor;
}

std::string message_of(const caf::error& error) {
  const bool is_ours =
      error.category() == actors::error_category && error.context().match_elements<std::string>();
  return is_ours ? error.context().get_as<std::string>(0) : caf::to_string(error);
}

}  // namespace pinion
