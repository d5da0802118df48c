#include "actors/supervisor/dispatcher.hpp"

#include <algorithm>
#include <utility>

#include "actors/host/host_callbacks.hpp"
#include "core/fields/planes.hpp"

namespace pinion::actors {
namespace {

using optimizer::KernelCircuit;
using optimizer::Task;

bool changes_values(const Command& command, const KernelCircuit& circuit) {
  if (const auto* transfer = std::get_if<Transfer>(&command))
    return circuit.channels[transfer->channel].is_inbound;
  if (const auto* run = std::get_if<RunPhase>(&command))
    return run->phase == KernelCircuit::initialise || circuit.phases[run->phase].steps > 0;
  return std::holds_alternative<WritePlane>(command);
}

}  // namespace

void Dispatcher::start(RunBatch message) {
  // Without CPU kernels there is nothing to divide, and a small step would notice the copying.
  if (!has_cpu_kernels_) {
    outbox_.emplace_back(std::move(message));
    return;
  }
  unsent_.push_back({{std::make_move_iterator(message.batch.begin()),
                      std::make_move_iterator(message.batch.end())},
                     message.is_time_sliced});
  dispatch_ready_work();
}

std::optional<BatchDone> Dispatcher::handle(BatchDone done) {
  if (!has_cpu_kernels_) return done;
  const SubBatch sub_batch = std::move(sub_batches_.front());
  sub_batches_.pop_front();
  for (std::size_t task : sub_batch.calls) {
    const std::uint64_t call = task_at(task).subject;
    progress_->task_of[call] = task;
    ++running_kernels_;
    outbox_.emplace_back(
        RunCallback{.callback = {CallbackId::kernel, call}, .time = progress_->run.time});
  }
  dispatch_ready_work();

  std::ranges::move(done.result.planes, std::back_inserter(total_.result.planes));
  std::ranges::move(done.result.kept, std::back_inserter(total_.result.kept));
  std::ranges::move(done.result.spans, std::back_inserter(total_.result.spans));
  total_.result.launches += done.result.launches;
  total_.seconds += done.seconds;
  total_.build_seconds += done.build_seconds;
  total_.thread = done.thread;
  return sub_batch.ends_batch ? std::optional(std::exchange(total_, {})) : std::nullopt;
}

void Dispatcher::handle(const CallbackDone& done) {
  --running_kernels_;
  if (!progress_ || !done.failure.empty()) return;
  up_to_date_.insert(done.callback.number);
  const TaskRun run{progress_->run.phase, progress_->task_of.at(done.callback.number),
                    progress_->run.time};
  total_.result.spans.push_back(
      {title_of(done.callback, plan_), {}, run, done.start, done.start + done.seconds});
  finish_task(run.task);
  dispatch_ready_work();
}

void Dispatcher::abandon() {
  unsent_.clear();
  progress_.reset();
  next_commands_.clear();
  next_sub_batch_ = {};
  sub_batches_.clear();
  total_ = {};
  up_to_date_.clear();
}

const Task& Dispatcher::task_at(std::size_t number) const {
  return plan_.circuit.phases[progress_->run.phase].tasks[number];
}

void Dispatcher::dispatch_ready_work() {
  // While the device has this many sub-batches, further ready tasks are collected into one.
  constexpr std::size_t max_sub_batches = 2;
  while (!unsent_.empty()) {
    if (progress_) {
      issue_ready_tasks();
      if (progress_->unfinished == 0) {
        end_phase();
        continue;
      }
      if (!next_commands_.empty() && sub_batches_.size() < max_sub_batches) send_sub_batch();
      return;
    }
    if (!unsent_.front().commands.empty()) {
      take_next_command(unsent_.front().commands);
      continue;
    }
    next_sub_batch_.ends_batch = true;
    send_sub_batch();
    unsent_.pop_front();
  }
}

void Dispatcher::take_next_command(std::deque<Command>& commands) {
  Command& command = commands.front();
  const std::optional<RunPhase> run = run_of(command, plan_);
  if (!run || !plan_.circuit.phases[run->phase].calls_host ||
      std::holds_alternative<RunTasks>(command)) {
    if (changes_values(command, plan_.circuit)) up_to_date_.clear();
    next_commands_.push_back(std::move(command));
    return commands.pop_front();
  }
  begin_phase(*run);
  if (auto* read = std::get_if<ReadField>(&command)) {
    read->is_computed = true;
  } else {
    commands.pop_front();
  }
}

void Dispatcher::begin_phase(const RunPhase& run) {
  if (run.phase == KernelCircuit::initialise) up_to_date_.clear();
  const auto dependencies = plan_.circuit.phases[run.phase].dependencies();
  const std::size_t count = dependencies.size();
  PhaseProgress& progress = progress_.emplace(PhaseProgress{run, std::vector(count, can_wait)});
  progress.inputs_missing.resize(count);
  progress.readers.resize(count);
  progress.unfinished = count;
  for (std::size_t task = count; task-- > 0;) {
    if (plan_.circuit.calls_host(task_at(task))) progress.priority[task] = is_call;
    for (std::size_t input : dependencies[task]) {
      progress.readers[input].push_back(task);
      if (progress.priority[task] != can_wait) progress.priority[input] = feeds_call;
    }
    progress.inputs_missing[task] = dependencies[task].size();
    if (dependencies[task].empty()) progress.ready.emplace(progress.priority[task], task);
  }
  // This empty command makes the device build the phase, even if the phase starts with a CPU
  // kernel.
  next_commands_.emplace_back(RunTasks{run.phase, run.time});
}

void Dispatcher::issue_ready_tasks() {
  while (!progress_->ready.empty()) {
    const auto [priority, number] = progress_->ready.extract(progress_->ready.begin()).value();
    const Task& task = task_at(number);
    if (priority == is_call && !up_to_date_.contains(task.subject)) {
      add_transfers(plan_.circuit.calls[task.subject].inputs, task.reads);
      next_sub_batch_.calls.push_back(number);
      continue;
    }
    // CPU kernels start when the sub-batch with their inputs ends, so other work must not prolong
    // it.
    if (priority == can_wait && !next_sub_batch_.calls.empty()) send_sub_batch();
    // A loop's first task runs all of its tasks.
    if (priority != is_call && !task.is_in_loop)
      next_commands_.emplace_back(RunTasks{progress_->run.phase, progress_->run.time, {number}});
    finish_task(number);
  }
}

void Dispatcher::add_transfers(const std::vector<ChannelId>& channels, const RegisterIds& planes) {
  auto next = planes.begin();
  for (ChannelId channel : channels) {
    const auto count =
        static_cast<std::ptrdiff_t>(plane_count(plan_.circuit.channels[channel].type));
    next_commands_.emplace_back(Transfer{channel, 0, {next, next + count}});
    next += count;
  }
}

void Dispatcher::finish_task(std::size_t number) {
  PhaseProgress& progress = *progress_;
  const Task& task = task_at(number);
  if (progress.priority[number] == is_call)
    add_transfers(plan_.circuit.calls[task.subject].outputs, task.writes);
  --progress.unfinished;
  for (std::size_t reader : progress.readers[number]) {
    if (--progress.inputs_missing[reader] == 0)
      progress.ready.emplace(progress.priority[reader], reader);
  }
}

void Dispatcher::end_phase() {
  const RunPhase run = progress_->run;
  progress_.reset();
  next_commands_.emplace_back(RunTasks{.phase = run.phase, .time = run.time, .ends_phase = true});
  if (changes_values(run, plan_.circuit)) up_to_date_.clear();
}

void Dispatcher::send_sub_batch() {
  outbox_.emplace_back(RunBatch{std::exchange(next_commands_, {}), unsent_.front().is_time_sliced});
  sub_batches_.push_back(std::exchange(next_sub_batch_, {}));
}

}  // namespace pinion::actors
