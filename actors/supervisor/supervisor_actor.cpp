#include "actors/supervisor/supervisor_actor.hpp"

#include "actors/cluster/group_actor.hpp"
#include "actors/device/device_actor.hpp"
#include "actors/host/callback_actor.hpp"
#include "core/fields/encoding.hpp"

namespace pinion::actors {

SupervisorActor::SupervisorActor(caf::actor_config& config, SupervisorSetup setup)
    : Actor(config),
      coordinator_(std::make_unique<Coordinator>(std::move(setup.compiled), setup.profiler)),
      profiler_(setup.profiler),
      cpu_kernels_(std::move(setup.cpu_kernels)),
      device_scheduler_(std::move(setup.device_scheduler)),
      gate_(std::move(setup.gate)),
      spin_wait_(!switches().thread_sharing) {
  for (auto& [id, callback] : setup.callbacks) add_callback(id, std::move(callback));
}

caf::message_handler SupervisorActor::handlers() {
  return {[this](LinkMessage& link) { react(std::move(link)); },
          [this](DeviceEvent& message) {
            if (message.generation != generation_) return;
            std::visit([&](auto& event) { react_to(std::move(event)); }, message.event);
          },
          [this](CallbackDone& done) { react(std::move(done)); }};
}

void SupervisorActor::clean_up() {
  const CallbackScope scope;
  gate_->close();
  send_message(AbandonDevice{});
  for (const auto& [id, actor] : std::exchange(callback_actors_, {})) post(actor, Quit{});
  cpu_kernels_.clear();
  coordinator_.reset();
  profiler_->finish();
}

// Receiving

void SupervisorActor::react(LinkMessage link) {
  std::visit([&](auto& message) { react_to(std::move(message)); }, link.message);
}

void SupervisorActor::react(CallbackDone done) { react_to(std::move(done)); }

template <class Message>
void SupervisorActor::react_to(Message message) {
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
void SupervisorActor::handle(Message message) {
  coordinator_->handle(std::move(message));
}

void SupervisorActor::handle(ChannelsReady ready) {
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

void SupervisorActor::handle(SubscribeCallbackMessage subscriber) {
  if (subscriber.callback.call) {
    add_callback({CallbackId::subscriber, subscriber.message.subscriber},
                 std::move(subscriber.callback));
  }
  coordinator_->handle(subscriber.message);
}

void SupervisorActor::handle(UnsubscribeMessage message) {
  if (const auto own = callback_actors_.extract({CallbackId::subscriber, message.subscriber}))
    post(own.mapped(), Quit{});
  coordinator_->handle(message);
}

// Sending

void SupervisorActor::send_messages() {
  while (std::optional<OutgoingMessage> message = coordinator_->next_message())
    std::visit([&](auto& one) { send_message(std::move(one)); }, *message);
}

const caf::actor& SupervisorActor::device() {
  if (device_) return device_;
  const Compiled& compiled = coordinator_->compiled();
  if (compiled.distribution) {
    device_ = spawn_group(
        system(), {compiled.config, compiled.log, address(), generation_, compiled.distribution});
    return device_;
  }
  // The interpreter gets a scheduler of its own, since the operating system schedules its threads.
  device_ = spawn_device(
      system(),
      {switches().thread_sharing, address(), generation_, compiled.plan, compiled.make_executor(),
       compiled.candidate.device ? device_scheduler_ : std::make_shared<DeviceScheduler>(),
       profiler_->is_tracing()});
  return device_;
}

void SupervisorActor::send_message(AbandonDevice message) {
  if (device_) post(std::exchange(device_, nullptr), Quit{});
  ++generation_;
  if (!message.has_moved) return;
  has_moved_ = true;
  while (!callback_actors_.empty() && callback_actors_.begin()->first.role == CallbackId::kernel)
    post(callback_actors_.extract(callback_actors_.begin()).mapped(), Quit{});
  for (auto& [id, callback] : make_kernel_callbacks(cpu_kernels_, coordinator_->compiled().plan))
    add_callback(id, std::move(callback));
}

void SupervisorActor::send_message(RunCallback call) {
  const auto own = callback_actors_.find(call.callback);
  if (own == callback_actors_.end())
    return send_to_subscriber(call.callback.number, std::move(call.samples));
  call.memory = memory_;
  post(own->second, std::move(call));
}

void SupervisorActor::add_callback(CallbackId id, HostCallback callback) {
  callback_actors_[id] = spawn_callback_actor(system(), switches().cpu_kernel_thread_sharing,
                                              address(), std::move(callback), gate_);
}

}  // namespace pinion::actors
