// Runs batches that have CPU kernels in them. It cuts each into parts for the device and calls for
// the kernels' actors, and sends each as soon as what it needs is there.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "actors/base/protocol.hpp"

namespace pinion::actors {

class Dispatcher {
 public:
  /// What it sends goes to the end of `outbox`.
  Dispatcher(const Plan& plan, std::deque<OutgoingMessage>& outbox, int running_kernels = 0)
      : plan_(plan), outbox_(outbox), running_kernels_(running_kernels) {}

  void start(RunBatch message);
  /// Takes the answer to a part. Returns the answer to a whole batch, if that was its last.
  std::optional<BatchDone> handle(BatchDone done);
  void handle(const CallbackDone& done);

  /// Forgets all batches. Kernels that are running still answer.
  void abandon();
  int running_kernels() const { return running_kernels_; }

 private:
  /// What is left to send of a batch.
  struct UnsentBatch {
    std::deque<Command> commands;
    bool is_time_sliced;
  };

  /// A batch that the device has, or is about to get.
  struct SubBatch {
    /// The tasks whose inputs it downloads.
    std::vector<std::size_t> calls{};
    bool ends_batch = false;
  };

  /// CPU kernels go first, and then the tasks that lead to one.
  enum Priority : std::uint8_t { is_call, feeds_call, can_wait };

  /// A phase with CPU kernels, under way.
  struct PhaseProgress {
    RunPhase run;
    std::vector<Priority> priority{};
    std::vector<std::size_t> inputs_missing{};
    std::vector<std::vector<std::size_t>> readers{};
    std::set<std::pair<Priority, std::size_t>> ready{};
    std::size_t unfinished = 0;
    /// The task of each CPU kernel that is running.
    std::map<std::uint64_t, std::size_t> task_of{};
  };

  const optimizer::Task& task_at(std::size_t number) const;
  void advance();
  void take_next_command(std::deque<Command>& commands);
  void begin_phase(const RunPhase& run);
  void issue_ready_tasks();
  void add_transfers(const std::vector<ChannelId>& channels, const RegisterIds& planes);
  void finish_task(std::size_t number);
  void end_phase();
  void send_sub_batch();

  const Plan& plan_;
  std::deque<OutgoingMessage>& outbox_;
  std::deque<UnsentBatch> unsent_;
  std::optional<PhaseProgress> progress_;
  Batch next_commands_;
  SubBatch next_sub_batch_;
  std::deque<SubBatch> sub_batches_;
  BatchDone total_;
  int running_kernels_;
  /// The CPU kernels whose outputs, which still lie on the host, are right for the circuit as it
  /// is.
  std::set<std::uint64_t> up_to_date_;
};

}  // namespace pinion::actors
