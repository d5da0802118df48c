#include "actors/supervisor/dispatcher.hpp"

#include <algorithm>
#include <utility>

#include "actors/host/hosts.hpp"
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

void Dispatcher::start(RunBatch order) {
  works_.push_back(
      {{std::make_move_iterator(order.batch.begin()), std::make_move_iterator(order.batch.end())},
       order.takes_turn});
  advance();
}

std::optional<BatchDone> Dispatcher::handle(BatchDone done) {
  const Part part = std::move(parts_.front());
  parts_.pop_front();
  for (std::size_t task : part.calls) {
    const std::uint64_t call = task_at(task).subject;
    progress_->task_of[call] = task;
    ++running_kernels_;
    outbox_.emplace_back(CallHost{.host = {HostId::kernel, call}, .time = progress_->run.time});
  }
  advance();

  std::ranges::move(done.result.planes, std::back_inserter(total_.result.planes));
  std::ranges::move(done.result.spans, std::back_inserter(total_.result.spans));
  total_.result.launches += done.result.launches;
  total_.seconds += done.seconds;
  total_.build_seconds += done.build_seconds;
  total_.thread = done.thread;
  return part.ends_batch ? std::optional(std::exchange(total_, {})) : std::nullopt;
}

void Dispatcher::handle(const HostDone& done) {
  --running_kernels_;
  if (!progress_ || !done.failure.empty()) return;
  up_to_date_.insert(done.host.number);
  const TaskRun run{progress_->run.phase, progress_->task_of.at(done.host.number),
                    progress_->run.time};
  total_.result.spans.push_back(
      {title_of(done.host, plan_), {}, run, done.start, done.start + done.seconds});
  finish_task(run.task);
  advance();
}

void Dispatcher::abandon() {
  works_.clear();
  progress_.reset();
  draft_.clear();
  drafted_ = {};
  parts_.clear();
  total_ = {};
  up_to_date_.clear();
}

const Task& Dispatcher::task_at(std::size_t number) const {
  return plan_.circuit.phases[progress_->run.phase].tasks[number];
}

void Dispatcher::advance() {
  // While the device is this far behind, what becomes ready can as well go in one part.
  constexpr std::size_t max_parts = 2;
  while (!works_.empty()) {
    if (progress_) {
      issue_ready_tasks();
      if (progress_->unfinished == 0) {
        end_phase();
        continue;
      }
      if (!draft_.empty() && parts_.size() < max_parts) send_part();
      return;
    }
    if (!works_.front().commands.empty()) {
      take_next_command(works_.front().commands);
      continue;
    }
    drafted_.ends_batch = true;
    send_part();
    works_.pop_front();
  }
}

void Dispatcher::take_next_command(std::deque<Command>& commands) {
  Command& command = commands.front();
  const std::optional<RunPhase> run = run_of(command, plan_);
  if (!run || !plan_.circuit.phases[run->phase].calls_host ||
      std::holds_alternative<RunTasks>(command)) {
    if (changes_values(command, plan_.circuit)) up_to_date_.clear();
    draft_.push_back(std::move(command));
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
  Progress& progress = progress_.emplace(Progress{run, std::vector(count, can_wait)});
  progress.inputs_missing.resize(count);
  progress.readers.resize(count);
  progress.unfinished = count;
  for (std::size_t task = count; task-- > 0;) {
    if (plan_.circuit.calls_host(task_at(task))) progress.urgency[task] = is_call;
    for (std::size_t input : dependencies[task]) {
      progress.readers[input].push_back(task);
      if (progress.urgency[task] != can_wait) progress.urgency[input] = feeds_call;
    }
    progress.inputs_missing[task] = dependencies[task].size();
    if (dependencies[task].empty()) progress.ready.emplace(progress.urgency[task], task);
  }
  // This has the device build the phase, whatever comes first in it.
  draft_.emplace_back(RunTasks{run.phase, run.time});
}

void Dispatcher::issue_ready_tasks() {
  while (!progress_->ready.empty()) {
    const auto [urgency, number] = progress_->ready.extract(progress_->ready.begin()).value();
    const Task& task = task_at(number);
    if (urgency == is_call && !up_to_date_.contains(task.subject)) {
      add_transfers(plan_.circuit.calls[task.subject].inputs, task.reads);
      drafted_.calls.push_back(number);
      continue;
    }
    // The kernels can start when their part ends, so it must not hold other work.
    if (urgency == can_wait && !drafted_.calls.empty()) send_part();
    if (urgency != is_call)
      draft_.emplace_back(RunTasks{progress_->run.phase, progress_->run.time, {number}});
    finish_task(number);
  }
}

void Dispatcher::add_transfers(const std::vector<ChannelId>& channels, const RegisterIds& planes) {
  auto next = planes.begin();
  for (ChannelId channel : channels) {
    const auto count =
        static_cast<std::ptrdiff_t>(plane_count(plan_.circuit.channels[channel].type));
    draft_.emplace_back(Transfer{channel, 0, {next, next + count}});
    next += count;
  }
}

void Dispatcher::finish_task(std::size_t number) {
  Progress& progress = *progress_;
  const Task& task = task_at(number);
  if (progress.urgency[number] == is_call)
    add_transfers(plan_.circuit.calls[task.subject].outputs, task.writes);
  --progress.unfinished;
  for (std::size_t reader : progress.readers[number]) {
    if (--progress.inputs_missing[reader] == 0)
      progress.ready.emplace(progress.urgency[reader], reader);
  }
}

void Dispatcher::end_phase() {
  const RunPhase run = progress_->run;
  progress_.reset();
  draft_.emplace_back(RunTasks{.phase = run.phase, .time = run.time, .ends_phase = true});
  if (changes_values(run, plan_.circuit)) up_to_date_.clear();
}

void Dispatcher::send_part() {
  outbox_.emplace_back(RunBatch{std::exchange(draft_, {}), works_.front().takes_turn});
  parts_.push_back(std::exchange(drafted_, {}));
}

}  // namespace pinion::actors
