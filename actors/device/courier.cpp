#include "actors/device/courier.hpp"

#include <algorithm>
#include <utility>

namespace pinion::actors {

using optimizer::Task;

Courier::Courier(std::shared_ptr<const Plan> share, std::unique_ptr<Executor> device)
    : share_(std::move(share)), device_(std::move(device)) {}

void Courier::connect(std::function<void(Parcels)> send, std::function<void()> wake) {
  send_ = std::move(send);
  wake_ = std::move(wake);
}

void Courier::receive(Parcels parcels) {
  for (Parcel& parcel : parcels.all) arrived_[parcel.number].push_back(std::move(parcel.bytes));
}

void Courier::submit(const Batch& batch) {
  Errands& errands = batches_.emplace_back();
  for (const Command& command : batch) {
    if (const auto* run = std::get_if<RunPhase>(&command)) {
      add_errands(*run, errands);
    } else if (const auto* part = std::get_if<RunTasks>(&command)) {
      add_errands(*part, errands);
    } else {
      errands.emplace_back(command);
    }
  }
  while (start_leg()) {
  }
}

void Courier::add_errands(const RunPhase& run, Errands& errands) const {
  const optimizer::Phase& phase = share_->circuit.phases[run.phase];
  if (std::ranges::none_of(phase.tasks, &Task::is_exchange)) return errands.push_back(run);
  for (std::int64_t turn = 0; turn < run.count; ++turn) {
    const std::int64_t time = run.time + turn * phase.steps;
    for (std::size_t task = 0; task < phase.tasks.size(); ++task)
      add_task({run.phase, task, time}, errands);
    errands.emplace_back(RunTasks{.phase = run.phase, .time = time, .ends_phase = true});
  }
}

void Courier::add_errands(const RunTasks& run, Errands& errands) const {
  const std::vector<Task>& tasks = share_->circuit.phases[run.phase].tasks;
  std::vector<std::size_t> wanted = run.tasks;
  if (run.ends_phase) wanted.push_back(optimizer::ShardTask::phase_end);
  for (const std::size_t whole : wanted) {
    for (std::size_t task = 0; task < tasks.size(); ++task) {
      if (tasks[task].shard_task->task == whole) add_task({run.phase, task, run.time}, errands);
    }
  }
  errands.emplace_back(
      RunTasks{.phase = run.phase, .time = run.time, .ends_phase = run.ends_phase});
}

void Courier::add_task(const TaskRun& run, Errands& errands) const {
  const Task& task = share_->circuit.phases[run.phase].tasks[run.task];
  errands.push_back(task.is_exchange() ? Errand(&task)
                                       : Errand(RunTasks{run.phase, run.time, {run.task}}));
}

bool Courier::start_leg() {
  // Each has pinned memory of its own.
  constexpr std::size_t max_legs = 4;
  if (batches_.empty() || legs_.size() == max_legs) return false;
  Errands& errands = batches_.front();
  Batch batch;
  Leg leg;
  while (!errands.empty() && take_errand(errands.front(), batch, leg)) errands.pop_front();
  leg.ends_batch = errands.empty();
  if (batch.empty() && !leg.ends_batch) return false;
  if (leg.ends_batch) batches_.pop_front();
  legs_.push_back(std::move(leg));
  device_->submit(batch);
  device_->when_finished(wake_);
  return true;
}

bool Courier::take_errand(Errand& errand, Batch& batch, Leg& leg) {
  auto* const command = std::get_if<Command>(&errand);
  const Task* task = command != nullptr ? nullptr : std::get<const Task*>(errand);

  if (task != nullptr && task->kind == Task::send) {
    batch.emplace_back(SendRows{task->reads[0], task->shard_task->rows});
    leg.sends.push_back(task);
    return true;
  }
  if (!leg.sends.empty()) return false;
  if (command != nullptr) {
    batch.push_back(std::move(*command));
    return true;
  }
  std::deque<RowBytes>& arrived = arrived_[task->subject];
  if (arrived.empty()) return false;
  batch.emplace_back(
      ReceiveRows{task->writes[0], task->shard_task->rows, std::move(arrived.front())});
  arrived.pop_front();
  return true;
}

std::optional<BatchResult> Courier::take_finished() {
  while (std::optional<BatchResult> result = device_->take_finished()) {
    finish_leg(legs_.front(), std::move(*result));
    legs_.pop_front();
  }
  while (start_leg()) {
  }
  if (finished_.empty()) return std::nullopt;
  BatchResult oldest = std::move(finished_.front());
  finished_.pop_front();
  return oldest;
}

void Courier::finish_leg(const Leg& leg, BatchResult result) {
  auto bytes = result.sent.begin();
  std::map<std::uint32_t, std::vector<Parcel>> by_peer;
  for (const Task* send : leg.sends)
    by_peer[send->shard_task->peer].push_back({send->subject, std::move(*bytes++)});
  for (auto& [peer, parcels] : by_peer) send_({peer, std::move(parcels)});

  std::ranges::move(result.planes, std::back_inserter(under_way_.planes));
  under_way_.launches += result.launches;
  for (Span& span : result.spans) {
    if (span.task)
      span.task->task =
          share_->circuit.phases[span.task->phase].tasks[span.task->task].shard_task->task;
    under_way_.spans.push_back(std::move(span));
  }
  if (leg.ends_batch) finished_.push_back(std::exchange(under_way_, {}));
}

}  // namespace pinion::actors
