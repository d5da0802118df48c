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
  Dispatcher(const Plan& plan, std::deque<Order>& outbox, int running_kernels = 0)
      : plan_(plan), outbox_(outbox), running_kernels_(running_kernels) {}

  void start(RunBatch order);
  /// Takes the answer to a part. Returns the answer to a whole batch, if that was its last.
  std::optional<BatchDone> handle(BatchDone done);
  void handle(const HostDone& done);

  /// Forgets all batches. Kernels that are running still answer.
  void abandon();
  int running_kernels() const { return running_kernels_; }

 private:
  /// What is left to send of a batch.
  struct Work {
    std::deque<Command> commands;
    bool takes_turn;
  };

  /// A batch that the device has, or is about to get.
  struct Part {
    /// The tasks whose inputs it downloads.
    std::vector<std::size_t> calls{};
    bool ends_batch = false;
  };

  /// CPU kernels go first, and then the tasks that lead to one.
  enum Urgency : std::uint8_t { is_call, feeds_call, can_wait };

  /// A phase with CPU kernels, under way.
  struct Progress {
    RunPhase run;
    std::vector<Urgency> urgency{};
    std::vector<std::size_t> inputs_missing{};
    std::vector<std::vector<std::size_t>> readers{};
    std::set<std::pair<Urgency, std::size_t>> ready{};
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
  void send_part();

  const Plan& plan_;
  std::deque<Order>& outbox_;
  std::deque<Work> works_;
  std::optional<Progress> progress_;
  Batch draft_;
  Part drafted_;
  std::deque<Part> parts_;
  BatchDone total_;
  int running_kernels_;
  /// The CPU kernels whose outputs, which still lie on the host, are right for the circuit as it
  /// is.
  std::set<std::uint64_t> up_to_date_;
};

}  // namespace pinion::actors
