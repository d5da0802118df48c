#include "actors/device/shard_executor.hpp"

#include <algorithm>
#include <utility>

namespace pinion::actors {

using optimizer::Task;

ShardExecutor::ShardExecutor(std::shared_ptr<const Plan> shard, std::unique_ptr<Executor> device)
    : shard_(std::move(shard)), device_(std::move(device)) {}

void ShardExecutor::connect(HaloRoutes routes, std::function<void()> wake) {
  routes_ = std::move(routes);
  wake_ = std::move(wake);
}

void ShardExecutor::receive(HaloMessages halos) {
  for (HaloMessage& halo : halos.all) arrived_[halo.number].push_back(std::move(halo.bytes));
}

void ShardExecutor::submit(const Batch& batch) {
  Actions& actions = batches_.emplace_back();
  for (const Command& command : batch) {
    if (const auto* run = std::get_if<RunPhase>(&command)) {
      add_actions(*run, actions);
    } else if (const auto* part = std::get_if<RunTasks>(&command)) {
      add_actions(*part, actions);
    } else {
      actions.emplace_back(command);
    }
  }
  while (start_sub_batch()) {
  }
}

void ShardExecutor::add_actions(const RunPhase& run, Actions& actions) const {
  const optimizer::Phase& phase = shard_->circuit.phases[run.phase];
  if (std::ranges::none_of(phase.tasks, &Task::is_exchange) && !phase.has_loops())
    return actions.push_back(run);
  for (std::int64_t iteration = 0; iteration < run.count; ++iteration) {
    const std::int64_t time = run.time + iteration * phase.steps;
    actions.emplace_back(
        allocation::TaskCursor(shard_->circuit, run.phase, time, 0, phase.tasks.size()));
    actions.emplace_back(RunTasks{.phase = run.phase, .time = time, .ends_phase = true});
  }
}

void ShardExecutor::add_actions(const RunTasks& run, Actions& actions) const {
  const optimizer::Phase& phase = shard_->circuit.phases[run.phase];
  const std::vector<Task>& tasks = phase.tasks;
  std::vector<std::size_t> wanted = run.tasks;
  if (run.ends_phase) wanted.push_back(optimizer::ShardTask::phase_end);
  for (const std::size_t whole_task : wanted) {
    for (std::size_t task = 0; task < tasks.size(); ++task) {
      if (tasks[task].shard_task->task != whole_task) continue;
      const std::size_t last = tasks[task].kind == Task::repeat ? phase.end_of_loop(task) : task;
      actions.emplace_back(
          allocation::TaskCursor(shard_->circuit, run.phase, run.time, task, last + 1));
    }
  }
  actions.emplace_back(
      RunTasks{.phase = run.phase, .time = run.time, .ends_phase = run.ends_phase});
}

bool ShardExecutor::start_sub_batch() {
  // Each sub-batch in flight needs pinned memory of its own, so their number is limited.
  constexpr std::size_t max_sub_batches = 4;
  if (batches_.empty() || sub_batches_.size() == max_sub_batches || is_reading_for_loop_)
    return false;
  Actions& actions = batches_.front();
  Batch batch;
  SubBatch sub_batch;
  while (!actions.empty() && take_action(actions.front(), batch, sub_batch)) actions.pop_front();
  sub_batch.ends_batch = actions.empty();
  if (batch.empty() && !sub_batch.ends_batch) return false;
  if (sub_batch.ends_batch) batches_.pop_front();
  sub_batches_.push_back(std::move(sub_batch));
  if (!yielded_cores_ && shard_->circuit.target.is_cpu()) yielded_cores_ = routes_.yield_cores();
  device_->submit(batch);
  device_->when_finished(wake_);
  return true;
}

bool ShardExecutor::take_action(Action& action, Batch& batch, SubBatch& sub_batch) {
  if (auto* const cursor = std::get_if<allocation::TaskCursor>(&action)) {
    // A long loop is cut up, so that no call takes long.
    constexpr std::size_t max_commands = 1024;
    while (!cursor->is_done()) {
      if (batch.size() >= max_commands || !take_task(*cursor, batch, sub_batch)) return false;
    }
    return true;
  }
  if (!sub_batch.sends.empty()) return false;
  batch.push_back(std::move(std::get<Command>(action)));
  return true;
}

bool ShardExecutor::take_task(allocation::TaskCursor& cursor, Batch& batch, SubBatch& sub_batch) {
  const Task& task = cursor.task();
  if (task.kind == Task::send) {
    batch.emplace_back(SendHalo{cursor.phase(), cursor.place()});
    sub_batch.sends.push_back(&task);
  } else if (!sub_batch.sends.empty()) {
    return false;
  } else if (task.kind == Task::receive) {
    std::deque<SharedBytes>& arrived = arrived_[task.subject];
    const std::uint32_t peer = task.shard_task->peer;
    if (peer == optimizer::ShardTask::table_source && arrived.empty() && !has_asked_for_table_)
      routes_.send({peer, {{task.subject}}});
    if (peer == optimizer::ShardTask::table_source) has_asked_for_table_ = arrived.empty();
    if (arrived.empty()) return false;
    batch.emplace_back(ReceiveHalo{cursor.phase(), cursor.place(), std::move(arrived.front())});
    arrived.pop_front();
  } else if (task.kind != Task::repeat) {
    batch.emplace_back(RunTasks{cursor.phase(), cursor.time(), {cursor.place()}});
  } else if (const std::optional<RegisterId> wanted = cursor.wanted(); wanted && !value_for_loop_) {
    batch.emplace_back(ReadPlane{*wanted});
    is_reading_for_loop_ = sub_batch.reads_for_loop = true;
    return false;
  } else {
    cursor.decide(std::exchange(value_for_loop_, std::nullopt).value_or(0));
    return true;
  }
  cursor.advance();
  return true;
}

std::optional<BatchResult> ShardExecutor::take_finished() {
  while (std::optional<BatchResult> result = device_->take_finished()) {
    finish_sub_batch(sub_batches_.front(), std::move(*result));
    sub_batches_.pop_front();
  }
  while (start_sub_batch()) {
  }
  if (sub_batches_.empty()) yielded_cores_.reset();
  if (finished_.empty()) return std::nullopt;
  BatchResult oldest = std::move(finished_.front());
  finished_.pop_front();
  return oldest;
}

void ShardExecutor::finish_sub_batch(const SubBatch& sub_batch, BatchResult result) {
  auto bytes = result.sent.begin();
  std::map<std::uint32_t, std::vector<HaloMessage>> by_peer;
  for (const Task* send : sub_batch.sends)
    by_peer[send->shard_task->peer].push_back({send->subject, std::move(*bytes++)});
  for (auto& [peer, halos] : by_peer) routes_.send({peer, std::move(halos)});

  if (sub_batch.reads_for_loop) {
    value_for_loop_ = result.planes.back().scalar();
    result.planes.pop_back();
    is_reading_for_loop_ = false;
  }
  std::ranges::move(result.planes, std::back_inserter(partial_result_.planes));
  partial_result_.launches += result.launches;
  for (Span& span : result.spans) {
    if (span.task)
      span.task->task =
          shard_->circuit.phases[span.task->phase].tasks[span.task->task].shard_task->task;
    partial_result_.spans.push_back(std::move(span));
  }
  if (sub_batch.ends_batch) finished_.push_back(std::exchange(partial_result_, {}));
}

}  // namespace pinion::actors
