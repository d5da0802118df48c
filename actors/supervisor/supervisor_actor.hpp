// The actor that carries messages between a coordinator, its link, its device actor and its
// callback actors.
#pragma once

#include "actors/base/caf.hpp"
#include "actors/base/spin_wait.hpp"
#include "actors/supervisor/coordinator.hpp"
#include "actors/supervisor/supervisor_setup.hpp"

namespace pinion::actors {

class SupervisorActor : public Actor {
 public:
  SupervisorActor(caf::actor_config& config, SupervisorSetup setup);

  caf::behavior make_behavior() override { return handlers(); }

 protected:
  void clean_up() override;
  caf::message_handler handlers();
  /// Hands a message to the coordinator, and sends all that follows from it.
  void react(LinkMessage link);
  void react(CallbackDone done);
  const Coordinator& coordinator() const { return *coordinator_; }

  /// Gets the deliveries for a subscriber that has no callback actor.
  virtual void send_to_subscriber(SubscriberId /*id*/, Reply&& /*delivery*/) {}
  virtual void announce(const SimulationFailure& /*failure*/) {}

 private:
  const Config& switches() const { return coordinator_->compiled().config; }

  template <class Message>
  void react_to(Message message);
  template <class Message>
  void handle(Message message);
  void handle(ChannelsReady ready);
  void handle(SubscribeCallbackMessage subscriber);
  void handle(UnsubscribeMessage message);
  void handle(ReleaseMessage /*message*/) { quit(); }

  void send_messages();
  void send_message(RunBatch message) { post(device(), std::move(message)); }
  void send_message(BuildAhead message) { post(device(), message); }
  void send_message(AbandonDevice message);
  void send_message(RunCallback call);
  void send_message(const SimulationFailure& failure) { announce(failure); }
  /// Returns the device actor, which starts on first use.
  const caf::actor& device();
  void add_callback(CallbackId id, HostCallback callback);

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
};

}  // namespace pinion::actors
