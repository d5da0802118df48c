#pragma once

#include <deque>
#include <map>

#include "actors/base/protocol.hpp"

namespace pinion::actors {

/// Runs one member's share of a circuit. Batches name the phases and tasks of the whole. It cuts
/// them into legs for the device: one ends where rows are to be sent, or where those to be received
/// have not come. So the device goes on with what it has, and no call waits.
class Courier final : public Executor {
 public:
  Courier(std::shared_ptr<const Plan> share, std::unique_ptr<Executor> device);

  /// `wake` asks, from any thread, for a call of `take_finished`.
  void connect(std::function<void(Parcels)> send, std::function<void()> wake);
  void receive(Parcels parcels);

  Spans prepare(const std::vector<PhaseId>& phases) override { return device_->prepare(phases); }
  ChannelMemory channel_memory() const override { return {}; }
  void submit(const Batch& batch) override;
  /// Every leg wakes the owner anyway.
  void when_finished(std::function<void()> /*notify*/) override {}
  std::optional<BatchResult> take_finished() override;
  bool wind_down() override { return device_->wind_down(); }

 private:
  /// A command for the device, or a send or a receive.
  using Errand = std::variant<Command, const optimizer::Task*>;
  using Errands = std::deque<Errand>;

  struct Leg {
    std::vector<const optimizer::Task*> sends{};
    bool ends_batch = false;
  };

  void add_errands(const RunPhase& run, Errands& errands) const;
  void add_errands(const RunTasks& run, Errands& errands) const;
  void add_task(const TaskRun& run, Errands& errands) const;
  bool start_leg();
  bool take_errand(Errand& errand, Batch& batch, Leg& leg);
  void finish_leg(const Leg& leg, BatchResult result);

  std::shared_ptr<const Plan> share_;
  std::unique_ptr<Executor> device_;
  std::function<void(Parcels)> send_;
  std::function<void()> wake_;

  /// What is left to start of each batch.
  std::deque<Errands> batches_;
  std::deque<Leg> legs_;
  /// By the number of the receive. A peer may be some steps ahead.
  std::map<std::uint32_t, std::deque<RowBytes>> arrived_;
  BatchResult under_way_;
  std::deque<BatchResult> finished_;
};

}  // namespace pinion::actors
