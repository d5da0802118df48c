#include "actors/supervisor/coordinator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <pinion/gradient.hpp>
#include <ranges>
#include <set>
#include <utility>

#include "actors/host/host_callbacks.hpp"
#include "actors/supervisor/checkpoints.hpp"
#include "actors/supervisor/delivery.hpp"

namespace pinion::actors {
namespace {

using Awaits = Job::Awaits;

/// With two batches pending, the device has the next one before it finishes the current one.
constexpr std::size_t max_pending_batches = 2;
/// Tuning spends up to half a minute of one core on compiling, and gains about a tenth in speed. A
/// run that has lasted this long is likely to last long enough to repay that.
constexpr double seconds_before_tuning = 120;

void fill_checkpoint(Job& job) {
  Reply& reply = job.reply;
  for (std::size_t entry : job.request.entries_read | std::views::reverse) {
    reply.checkpoint->fields[entry].value = std::move(reply.reads.back());
    reply.reads.pop_back();
  }
}

std::vector<std::string> fields_written_by(const Request& request) {
  std::vector<std::string> names;
  for (const auto& entry : request.writes) names.push_back(entry.first);
  for (const auto& entry : request.copies) names.push_back(entry.first);
  for (const Patch& patch : request.patches) names.push_back(patch.field);
  if (!request.restore) return names;
  for (const Checkpoint::Entry& entry : request.restore->fields) names.push_back(entry.info.name);
  return names;
}

}  // namespace

Coordinator::Coordinator(Compiled compiled, std::shared_ptr<Profiler> profiler)
    : compiled_(std::move(compiled)), profiler_(std::move(profiler)) {
  init_for_plan();
}

void Coordinator::init_for_plan() {
  Status& status = report_.status;
  status.device = compiled_.device_name();
  status.devices = compiled_.device_names();
  status.precision = circuit().target.precision;
  status.device_bytes = compiled_.device_bytes();
  status.build_seconds += compiled_.seconds;
  phases_sent_.clear();
  tuner_.reset();
  if (circuit().trials.size() > 1 && !compiled_.is_tuned)
    tuner_.emplace(*compiled_.plan, compiled_.log);
}

Coordinator::~Coordinator() {
  is_halted_ = false;
  const Error released("the simulation was released");
  fail(released.what(), std::make_exception_ptr(released), false);
  for (const JobPointer& job : finishing_) job->respond(job->failure);
}

// Requests

void Coordinator::accept(const Respond& respond, const std::function<Job()>& make) {
  std::string& failure = report_.status.failure;
  try {
    const auto job = std::make_shared<Job>(make());
    if (!failure.empty() && !job->request.reset)
      throw Error("the simulation failed, and needs a reset: " + failure);
    if (job->key.caller == hold_caller && !job->is_hold && find_hold(job->key) == waiting_.end())
      throw Stopped("the gradient was stopped");
    failure.clear();
    report_.status.lost_worker.clear();
    job->respond = respond;
    for (const auto& [name, value] : job->request.sets) accepted_params_[name] = value;
    job->may_overtake = job->request.only_reads() && (job->request.has_reads() || job->subscriber);
    if (job->may_overtake) ++waiting_reads_;
    waiting_.insert(find_hold(job->key), job);
  } catch (const std::exception&) {
    respond(std::current_exception());
  }
}

/// Returns the place of the hold that has this key, or else the end of the queue.
std::deque<JobPointer>::iterator Coordinator::find_hold(const RequestKey& key) {
  if (key.caller != hold_caller) return waiting_.end();
  return std::ranges::find_if(
      waiting_, [&](const JobPointer& job) { return job->is_hold && job->key == key; });
}

void Coordinator::handle(const Submission& submission) {
  if (compiled_.log.explains(Topic::debugger))
    compiled_.log.print(
        fmt::format("at time {}: {}", batcher_.time(), describe(submission.request)));
  accept(submission.respond, [&] {
    Job job{check_request(submission.request, compiled_, accepted_params_,
                          submission.omits_large_states),
            submission.key};
    job.written = fields_written_by(submission.request);
    job.reply.recordings.resize(job.request.recordings.size());
    job.has_steps = job.request.steps > 0;
    if (job.request.steps > 0 || job.request.reset) job.awaits = Awaits::all;
    return job;
  });
}

void Coordinator::handle(const RunForMessage& message) {
  if (compiled_.log.explains(Topic::debugger))
    compiled_.log.print(fmt::format("at time {}: step {}", batcher_.time(), message.steps));
  accept(message.respond, [&] {
    Job job{.request = check_request({.steps = message.steps, .run = true}, compiled_, {}),
            .key = message.key,
            .awaits = Awaits::all,
            .joins_run = true,
            .has_steps = message.steps > 0};
    job.run_steps = std::exchange(job.request.steps, 0);
    return job;
  });
}

void Coordinator::handle(const WaitMessage& message) {
  accept(message.respond,
         [&] { return Job{.key = message.key, .awaits = Awaits::deliveries, .joins_run = true}; });
}

void Coordinator::handle(const HoldMessage& message) {
  Job hold{.key = message.key, .respond = message.respond, .is_hold = true};
  if (message.needs_values) return accept(message.respond, [&] { return hold; });
  waiting_.push_back(std::make_shared<Job>(std::move(hold)));
}

void Coordinator::handle(const SubscribeMessage& message) {
  accept(message.respond, [&] {
    return Job{.request = check_request({.recordings = message.recordings}, compiled_, {}),
               .key = {message.caller},
               .awaits = Awaits::deliveries,
               .subscriber = message.subscriber};
  });
}

void Coordinator::handle(const UnsubscribeMessage& message) {
  subscribers_.remove(message.subscriber);
}

void Coordinator::handle(const ReportMessage& message) const { message.respond(report()); }

StatusReport Coordinator::report() const {
  StatusReport report = report_;
  report.status.is_running = run_ != nullptr;
  report.status.is_stepping = std::ranges::any_of(waiting_, &Job::has_steps) ||
                              std::ranges::any_of(joined_, &Job::has_steps) ||
                              std::ranges::any_of(finishing_, &Job::has_steps);
  report.status.is_building = std::ranges::any_of(pending_batches_, &PendingBatch::needs_build);
  report.status.has_ended = ports_.has_ended();
  report.sensors = ports_.sensor_progress();
  const PhaseChoice::Pass pass = batcher_.usual_pass();
  report.status.kernels = pass.kernels;
  report.status.steps_per_launch = pass.steps;
  report.supervisor_thread = std::this_thread::get_id();
  return report;
}

// Sending

std::optional<OutgoingMessage> Coordinator::next_message() {
  if (!is_failure_announced_ && pending_batches_.empty()) announce_failure();
  while (outbox_.empty()) {
    if (!waiting_.empty() && waiting_.front()->request.reset) end_run();
    answer_finished();
    if (!send_batch()) break;
  }
  if (!outbox_.empty()) {
    OutgoingMessage message = std::move(outbox_.front());
    outbox_.pop_front();
    return message;
  }
  if (active_move() != nullptr) return std::nullopt;
  if (std::optional<RunCallback> call = ports_.next_call()) return std::move(*call);
  return subscribers_.next_call();
}

/// Returns the first read-only job that is cancelled, or whose caller has no earlier job waiting. A
/// read never overtakes a reset or a move.
JobPointer Coordinator::find_overtaking_read() const {
  if (waiting_reads_ == 0) return nullptr;
  std::set<Caller> busy_callers;
  for (const JobPointer& job : waiting_) {
    if (job->request.reset || job->move) break;
    const bool is_callers_first = busy_callers.insert(job->key.caller).second;
    if (job->may_overtake && (is_callers_first || job->reply.is_cancelled)) return job;
  }
  return nullptr;
}

/// Picks the job to send next. Reads may overtake other jobs, and the background run alternates
/// with requests. Neither a read nor the run goes twice in a row if another job can go.
JobPointer Coordinator::choose_job() {
  const JobPointer first = waiting_.empty() ? nullptr : waiting_.front();

  const JobPointer read = find_overtaking_read();
  const JobPointer run = first && first->has_begun ? nullptr : run_;
  const bool is_idle =
      pending_batches_.empty() && finishing_.empty() && dispatcher_->running_kernels() == 0;
  for (const JobPointer& job :
       {last_was_run_ ? nullptr : run, last_was_read_ ? nullptr : read, first, read, run}) {
    if (job && !job->is_hold && batcher_.can_send(*job, is_idle)) return job;
  }
  return nullptr;
}

/// Sends at most one batch, and returns whether any job made progress.
bool Coordinator::send_batch() {
  if (!waiting_.empty() && waiting_.front()->move) return begin_move();
  if (begin_hold()) return true;
  const JobPointer job = pending_batches_.size() < max_pending_batches ? choose_job() : nullptr;
  if (!job) return false;
  const bool is_about_to_step = job->request.steps > 0 && !job->request.reset;
  last_was_run_ = job == run_;
  last_was_read_ = job->may_overtake;
  if (is_about_to_step && waits_for_tuning()) return false;
  if (job->request.reset) is_halted_ = false;
  if (!job->has_begun) {
    if (pending_batches_.empty()) stepping_ = {};
    if (job->request.reset) report_.written.clear();
    report_.written.insert(job->written.begin(), job->written.end());
  }

  PendingBatch pending{job};
  RunBatch message;
  try {
    message = batcher_.take_batch(pending);
  } catch (const std::exception& unreadable_band) {
    fail(unreadable_band.what(), std::current_exception(), false);
    return true;
  }
  job->reply.steps += pending.steps;
  if (!message.batch.empty()) submit_batch(std::move(pending), std::move(message));
  if (job->request.is_sent()) finish_sending(job);
  return true;
}

/// Has a hold answered if its turn has just come. The hold itself stays first in the queue.
bool Coordinator::begin_hold() {
  if (waiting_.empty() || !waiting_.front()->is_hold || waiting_.front()->has_begun) return false;
  Job& hold = *waiting_.front();
  hold.has_begun = true;
  await_completion(
      std::make_shared<Job>(Job{.respond = std::exchange(hold.respond, [](const Outcome&) {})}));
  return true;
}

void Coordinator::submit_batch(PendingBatch pending, RunBatch message) {
  pending.number = ++batches_sent_;
  for (const PhaseId phase : phases_of(message.batch, *compiled_.plan)) {
    if (phases_sent_.insert(phase).second) pending.needs_build = true;
  }
  pending_batches_.push_back(std::move(pending));
  dispatcher_->start(std::move(message));
}

void Coordinator::finish_sending(const JobPointer& job) {
  if (job == run_) return end_run();
  waiting_.erase(std::ranges::find(waiting_, job));
  if (job->may_overtake) --waiting_reads_;
  if (job->request.run) {
    constexpr std::int64_t forever = std::numeric_limits<std::int64_t>::max() / 2;
    if (!run_) run_ = std::make_shared<Job>();
    run_->request.steps = job->run_steps.value_or(forever);
    run_->key = job->key;
  }
  if (job->joins_run && run_) return joined_.push_back(job);
  await_completion(job);
}

void Coordinator::await_completion(const JobPointer& job) {
  job->reply.time = batcher_.time();
  job->reply.has_ended = ports_.has_ended();
  if (job->request.checkpoint) {
    job->reply.checkpoint =
        std::make_shared<Checkpoint>(Checkpoint{batcher_.time(), circuit().target.precision});
    for (std::uint32_t field : stored_fields(circuit()))
      job->reply.checkpoint->fields.push_back(
          {circuit().fields[field].info, {}, ports_.position_of(field)});
  }
  job->last_batch = batches_sent_;
  job->last_tick = ports_.tick();
  finishing_.push_back(job);
}

void Coordinator::end_run() {
  run_.reset();
  for (const JobPointer& job : std::exchange(joined_, {})) await_completion(job);
}

// Results

void Coordinator::handle(BatchDone part) {
  if (std::optional<BatchDone> done = dispatcher_->handle(std::move(part)))
    complete_batch(std::move(*done));
}

void Coordinator::complete_batch(BatchDone done) {
  const PendingBatch pending = std::move(pending_batches_.front());
  pending_batches_.pop_front();
  Status& status = report_.status;
  report_.device_thread = done.thread;
  status.build_seconds += done.build_seconds;
  if (!pending.job) {
    std::erase_if(done.result.spans, std::not_fn(&Span::is_building));
    done.result.spans.push_back(
        {Span::builder, "tune", {}, clock_seconds() - done.seconds, clock_seconds()});
  }
  profiler_->add(std::move(done.result.spans));
  if (!pending.job) {
    status.build_seconds += done.seconds;
    if (tuner_) tuner_->record(done.seconds);
    return finish_tuning_if_done();
  }
  if (pending.job->move) return continue_move(*pending.job->move, std::move(done.result.planes));
  status.time = pending.end_time;
  ports_.mark_completed(pending.end_tick);
  if (pending.steps > 0) {
    // When host callbacks take part in a step, the device's time is only a part of the step's time.
    const bool has_host = !circuit().channels.empty();
    const double wall_seconds = std::exchange(stepping_, {}).seconds() - done.build_seconds;
    status.stepping_seconds += has_host ? std::max(wall_seconds, 0.0) : done.seconds;
    status.steps += pending.steps;
    status.launches += done.result.launches;
    batcher_.set_seconds_per_step(done.seconds / static_cast<double>(pending.steps));
  }
  deliver(pending, std::move(done.result), circuit(), subscribers_);
}

bool Coordinator::is_finished(const Job& job) const {
  if (!pending_batches_.empty() && pending_batches_.front().number <= job.last_batch) return false;
  if (job.awaits == Awaits::none) return true;
  return subscribers_.have_received(job.last_batch) && ports_.has_delivered(job.last_tick) &&
         (job.awaits == Awaits::deliveries || ports_.has_read(job.last_tick));
}

void Coordinator::answer_finished() {
  std::erase_if(finishing_, [&](const JobPointer& job) {
    if (!is_finished(*job)) return false;
    if (job->has_steps) profiler_->end_call();
    if (job->reply.checkpoint && !job->failure) fill_checkpoint(*job);
    job->respond(job->failure ? Outcome(job->failure) : Outcome(std::move(job->reply)));
    return true;
  });
}

// Failures

void Coordinator::handle(const DeviceFailed& failure) {
  if (roll_back_move(failure)) return;
  if (!is_halted_) report_.status.lost_worker = failure.lost_worker;
  fail(failure.reason, as_exception(failure), false);
}

void Coordinator::handle(const CallbackDone& done) {
  if (profiler_->is_tracing() && done.callback.role != CallbackId::kernel)
    profiler_->trace({title_of(done.callback, *compiled_.plan),
                      "call",
                      {},
                      done.start,
                      done.start + done.seconds});
  switch (done.callback.role) {
    case CallbackId::kernel: dispatcher_->handle(done); break;
    case CallbackId::subscriber: subscribers_.handle(done); break;
    default: ports_.handle(done);
  }
  // A phase cannot finish without its CPU kernel, so that failure abandons the device. After any
  // other callback fails, the pending batches are still worth finishing.
  if (!done.failure.empty())
    fail(done.failure, std::make_exception_ptr(Error(done.failure)),
         done.callback.role != CallbackId::kernel);
}

void Coordinator::fail(const std::string& reason, const std::exception_ptr& failure,
                       bool has_device) {
  // A move that is interrupted leaves no device that could continue.
  has_device = has_device && active_move() == nullptr;
  ports_.halt(has_device);
  if (!has_device) {
    pending_batches_.clear();
    batcher_.rewind(report_.status.time);
    dispatcher_->abandon();
    tuner_.reset();
    std::erase_if(outbox_, [](const OutgoingMessage& one) {
      return std::holds_alternative<RunBatch>(one) || std::holds_alternative<BuildAhead>(one);
    });
    outbox_.emplace_back(AbandonDevice{});
  }
  if (std::exchange(is_halted_, true)) return;
  end_run();
  for (const JobPointer& job : std::exchange(waiting_, {})) await_completion(job);
  waiting_reads_ = 0;
  for (const JobPointer& job : finishing_) job->failure = failure;
  accepted_params_ = batcher_.params();
  report_.status.failure = reason;
  failure_ = {.reason = reason, .lost_worker = report_.status.lost_worker};
  is_failure_announced_ = false;
}

void Coordinator::announce_failure() {
  is_failure_announced_ = true;
  failure_.time = report_.status.time;
  // The announcement counts with the next batch, so that no failed request and no stop waits for
  // it.
  subscribers_.announce(failure_, batches_sent_ + 1);
  outbox_.emplace_back(failure_);
}

std::optional<SimulationFailure> Coordinator::announced_failure() const {
  if (!is_failure_announced_ || report_.status.failure.empty()) return std::nullopt;
  return failure_;
}

// Tuning

/// Advances the tuning, and returns whether stepping must wait for it. With `full`, nothing steps
/// until the best trial is known. With `auto`, stepping continues while a trial is built.
bool Coordinator::waits_for_tuning() {
  const bool is_full = compiled_.config.tune == Tune::full;
  if (!tuner_ || (!is_full && report_.status.stepping_seconds <= seconds_before_tuning))
    return false;
  if (const std::optional<PhaseId> trial = tuner_->trial_to_build())
    outbox_.emplace_back(BuildAhead{*trial});
  if (!tuner_->is_built()) return is_full;
  // A timing run starts only when no other batch is pending, so that it is timed alone.
  if (pending_batches_.empty()) submit_batch({}, {{tuner_->timing_run(batcher_.time())}, true});
  return true;
}

void Coordinator::handle(const PhaseBuilt& built) {
  if (!tuner_) return;
  tuner_->on_built(built.failure);
  finish_tuning_if_done();
}

void Coordinator::finish_tuning_if_done() {
  if (!tuner_ || !tuner_->is_done()) return;
  if (const auto best_trial = tuner_->best_trial(); best_trial && compiled_.candidate.device) {
    batcher_.use_trial(*best_trial);
    TuningCache(*compiled_.plan, *compiled_.candidate.device, compiled_.config).store(*best_trial);
  }
  tuner_.reset();
}

}  // namespace pinion::actors
