#pragma once

#include <deque>
#include <map>

#include "actors/base/protocol.hpp"
#include "allocation/task_cursor.hpp"

namespace pinion::actors {

/// Runs one member's shard. The batches that it takes name the phases and tasks of the whole plan.
/// It cuts them into sub-batches for the device, each of which ends after a send or the read of a
/// loop's condition, or before a receive whose cells have not arrived. The device thus runs
/// whatever is ready, and no call waits.
class ShardExecutor final : public Executor {
 public:
  ShardExecutor(std::shared_ptr<const Plan> shard, std::unique_ptr<Executor> device);

  /// Sets how halos are sent. `wake` may be called on any thread, to ask for a call of
  /// `take_finished`.
  void connect(HaloRoutes routes, std::function<void()> wake);
  void receive(HaloMessages halos);

  Spans prepare(const std::vector<PhaseId>& phases) override { return device_->prepare(phases); }
  ChannelMemory channel_memory() const override { return {}; }
  void submit(const Batch& batch) override;
  /// Does nothing, because the end of every sub-batch already calls `wake`.
  void when_finished(std::function<void()> /*notify*/) override {}
  std::optional<BatchResult> take_finished() override;
  bool wait_until_idle() override { return device_->wait_until_idle(); }

 private:
  /// A command for the device, or some tasks of the shard.
  using Action = std::variant<Command, allocation::TaskCursor>;
  using Actions = std::deque<Action>;

  struct SubBatch {
    std::vector<const optimizer::Task*> sends{};
    bool ends_batch = false;
    /// Whether its last download is a value that a loop is waiting for.
    bool reads_for_loop = false;
  };

  void add_actions(const RunPhase& run, Actions& actions) const;
  void add_actions(const RunTasks& run, Actions& actions) const;
  bool start_sub_batch();
  bool take_action(Action& action, Batch& batch, SubBatch& sub_batch);
  /// Adds the cursor's task to a sub-batch. Returns false if that must end first.
  bool take_task(allocation::TaskCursor& cursor, Batch& batch, SubBatch& sub_batch);
  void finish_sub_batch(const SubBatch& sub_batch, BatchResult result);

  std::shared_ptr<const Plan> shard_;
  std::unique_ptr<Executor> device_;
  HaloRoutes routes_;
  /// It is set while a CPU device has work.
  std::shared_ptr<void> yielded_cores_;
  std::function<void()> wake_;

  /// The actions of each batch that have not been started.
  std::deque<Actions> batches_;
  std::deque<SubBatch> sub_batches_;
  /// The cells that have arrived for each receive, by its number. They are queued because a peer
  /// may be several steps ahead.
  std::map<std::uint32_t, std::deque<SharedBytes>> arrived_;
  bool has_asked_for_table_ = false;
  bool is_reading_for_loop_ = false;
  std::optional<double> value_for_loop_;
  BatchResult partial_result_;
  std::deque<BatchResult> finished_;
};

}  // namespace pinion::actors
