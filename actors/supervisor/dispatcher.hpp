// Runs batches that contain CPU kernels. It cuts each batch into sub-batches for the device and
// calls for the kernels' actors, and sends each of them as soon as its inputs are ready.
#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "actors/base/protocol.hpp"

namespace pinion::actors {

class Dispatcher {
 public:
  /// The dispatcher appends the messages that it sends to `outbox`.
  Dispatcher(const Plan& plan, std::deque<OutgoingMessage>& outbox, int running_kernels = 0)
      : plan_(plan), outbox_(outbox), running_kernels_(running_kernels) {}

  void start(RunBatch message);
  /// Takes the result of a sub-batch. Returns the result of the whole batch after its last
  /// sub-batch.
  std::optional<BatchDone> handle(BatchDone done);
  void handle(const CallbackDone& done);

  /// Drops all batches. CPU kernels that are already running will still report back.
  void abandon();
  int running_kernels() const { return running_kernels_; }

 private:
  /// The commands of a batch that have not been sent yet.
  struct UnsentBatch {
    std::deque<Command> commands;
    bool is_time_sliced;
  };

  /// A part of a batch that has been sent to the device, or is about to be.
  struct SubBatch {
    /// The CPU kernel tasks whose inputs this sub-batch downloads.
    std::vector<std::size_t> calls{};
    bool ends_batch = false;
  };

  /// Among ready tasks, CPU kernels go first, and then the tasks that lead to a CPU kernel.
  enum Priority : std::uint8_t { is_call, feeds_call, can_wait };

  /// The state of a running phase that contains CPU kernels.
  struct PhaseProgress {
    RunPhase run;
    std::vector<Priority> priority{};
    std::vector<std::size_t> inputs_missing{};
    std::vector<std::vector<std::size_t>> readers{};
    std::set<std::pair<Priority, std::size_t>> ready{};
    std::size_t unfinished = 0;
    /// Maps the call number of each running CPU kernel to its task.
    std::map<std::uint64_t, std::size_t> task_of{};
  };

  const optimizer::Task& task_at(std::size_t number) const;
  void dispatch_ready_work();
  void take_next_command(std::deque<Command>& commands);
  void begin_phase(const RunPhase& run);
  void issue_ready_tasks();
  void add_transfers(const std::vector<ChannelId>& channels, const RegisterIds& planes);
  void finish_task(std::size_t number);
  void end_phase();
  void send_sub_batch();

  const Plan& plan_;
  bool has_cpu_kernels_ = std::ranges::any_of(plan_.circuit.phases, &optimizer::Phase::calls_host);
  std::deque<OutgoingMessage>& outbox_;
  std::deque<UnsentBatch> unsent_;
  std::optional<PhaseProgress> progress_;
  Batch next_commands_;
  SubBatch next_sub_batch_;
  std::deque<SubBatch> sub_batches_;
  BatchDone total_;
  int running_kernels_;
  /// The CPU kernels that need not run again, because their outputs on the host are still valid.
  std::set<std::uint64_t> up_to_date_;
};

}  // namespace pinion::actors
