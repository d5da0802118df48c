#include "actors/coordinator.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "core/planes.hpp"

namespace pinion::actors {
namespace {

using optimizer::KernelCircuit;

/// With two, the device has the next batch before it finishes one.
constexpr std::size_t most_flights = 2;
/// Short enough that a stop or a read is answered promptly.
constexpr double batch_seconds = 4e-3;
/// Drivers block a caller that queues much more.
constexpr std::int64_t most_launches = 256;
/// Tuning takes up to half a minute of one core for compiling, and gains about a tenth. A run that
/// has gone this long is likely to go on long enough to repay that.
constexpr double seconds_before_tuning = 120;

}  // namespace

Coordinator::Coordinator(Compiled compiled)
    : compiled_(std::move(compiled)),
      circuit_(compiled_.plan->circuit),
      advances_(circuit_.advances),
      accepted_params_(compiled_.params),
      sent_params_(compiled_.params) {
  report_.status = {.device = compiled_.device_name(),
                    .precision = circuit_.target.precision,
                    .device_bytes = compiled_.plan->device_bytes(),
                    .build_seconds = compiled_.seconds};
  if (circuit_.trials.size() > 1 && !compiled_.is_tuned)
    tuner_.emplace(*compiled_.plan, compiled_.log);
}

Coordinator::~Coordinator() { handle(DeviceFailed{"the simulation was released"}); }

void Coordinator::handle(const Submission& submission) {
  try {
    if (failure_ && !submission.request.reset)
      throw Error("the simulation failed, and needs a reset: " + *failure_);
    Job job{check_request(submission.request, compiled_, accepted_params_), submission.caller,
            submission.respond};
    for (const auto& [name, value] : job.request.sets) accepted_params_[name] = value;
    job.reply.recordings.resize(job.request.recordings.size());
    waiting_.push_back(std::make_shared<Job>(std::move(job)));
    failure_.reset();
  } catch (const std::exception&) {
    submission.respond(std::current_exception());
  }
}

void Coordinator::handle(const StopOrder& order) {
  for (const auto& job : waiting_) job->request.steps = 0;
  if (waiting_.empty() && flights_.empty())
    return order.respond(Reply{.time = report_.status.time});
  waiting_.push_back(std::make_shared<Job>(Job{{}, {}, order.respond}));
}

void Coordinator::handle(const ReportOrder& order) const {
  Report report = report_;
  const optimizer::Phase& main = circuit_.phases[advances_[0]];
  report.status.kernels = std::ssize(main.tasks);
  report.status.steps_per_launch = main.steps;
  report.supervisor_thread = std::this_thread::get_id();
  order.respond(report);
}

void Coordinator::handle(BatchDone done) {
  Flight flight = std::move(flights_.front());
  flights_.pop_front();
  Status& status = report_.status;
  report_.device_thread = done.thread;
  status.build_seconds += done.build_seconds;
  if (!flight.job) {
    status.build_seconds += done.seconds;
    if (tuner_) tuner_->record(done.seconds);
    return finish_tuning_if_done();
  }
  status.time = flight.end_time;
  if (flight.steps > 0) {
    status.steps += flight.steps;
    status.launches += done.result.launches;
    status.stepping_seconds += done.seconds;
    seconds_per_step_ = done.seconds / static_cast<double>(flight.steps);
  }
  deliver(flight, std::move(done.result.planes));
}

void Coordinator::deliver(Flight& flight, std::vector<Array> planes) const {
  Reply& reply = flight.job->reply;
  auto next = std::make_move_iterator(planes.begin());
  for (const auto& [read, recording] : flight.fetches) {
    const optimizer::NamedField& field = circuit_.fields[read.field];
    Array value = join_planes({next, next + std::ssize(field.planes)}, field.info.type);
    next += std::ssize(field.planes);
    if (recording) {
      reply.recordings[*recording].push_back({read.time, std::move(value)});
    } else {
      reply.reads.push_back(std::move(value));
    }
  }
  reply.time = flight.end_time;
  if (flight.ends_job) flight.job->respond(std::move(reply));
}

void Coordinator::handle(const DeviceFailed& failure) {
  std::set<std::shared_ptr<Job>> jobs(waiting_.begin(), waiting_.end());
  for (const Flight& flight : flights_) {
    if (flight.job) jobs.insert(flight.job);
  }
  for (const auto& job : jobs) job->respond(std::make_exception_ptr(Error(failure.reason)));
  waiting_.clear();
  flights_.clear();
  tuner_.reset();
  accepted_params_ = sent_params_;
  failure_ = failure.reason;
}

std::optional<DeviceOrder> Coordinator::next_order() {
  if (flights_.size() >= most_flights || waiting_.empty()) return std::nullopt;
  const bool is_about_to_step =
      waiting_.front()->request.steps > 0 && !waiting_.front()->request.reset;
  if (is_about_to_step && should_tune() && choose_job() == waiting_.begin()) {
    // `full` lets nothing step before the winner is known. `auto` steps while a trial is built.
    if (auto order = next_tuning_order();
        order || trial_is_built_ || compiled_.config.tune == Tune::full)
      return order;
  }
  return RunBatch{next_batch()};
}

/// The first job, unless a read can overtake it. Two never do in a row, so steps cannot starve.
std::deque<std::shared_ptr<Coordinator::Job>>::iterator Coordinator::choose_job() {
  std::set<std::thread::id> busy_callers;
  for (auto job = waiting_.begin(); job != waiting_.end() && !last_batch_jumped_; ++job) {
    const CheckedRequest& request = (*job)->request;
    if (request.reset) break;
    const bool is_callers_first = busy_callers.insert((*job)->caller).second;
    if (is_callers_first && request.only_reads() && !request.reads.empty()) return job;
  }
  return waiting_.begin();
}

Batch Coordinator::next_batch() {
  const auto place = choose_job();
  last_batch_jumped_ = place != waiting_.begin();
  Flight& flight = flights_.emplace_back(Flight{*place});
  Job& job = *flight.job;
  Batch batch;
  if (!std::exchange(job.has_begun, true)) add_changes(job, batch);
  add_steps(job, batch, flight);
  if (job.request.steps == 0) {
    for (std::uint32_t field : job.request.reads)
      add_read({{field, sent_time_}, std::nullopt}, batch, flight);
    flight.ends_job = true;
    waiting_.erase(place);
  }
  flight.end_time = sent_time_;
  return batch;
}

void Coordinator::add_changes(Job& job, Batch& batch) {
  CheckedRequest& request = job.request;
  for (const auto& [name, value] : request.sets) sent_params_[name] = value;
  std::ranges::move(param_writes(request.reset ? sent_params_ : request.sets, *compiled_.plan),
                    std::back_inserter(batch));
  if (request.reset) {
    batch.emplace_back(RunPhase{KernelCircuit::initialise});
    sent_time_ = 0;
  }
  std::ranges::move(request.writes, std::back_inserter(batch));
  is_stale_ = is_stale_ || !batch.empty();
  if (request.reset) refresh_if_stale(batch);
  request.reset = false;
}

void Coordinator::refresh_if_stale(Batch& batch) {
  if (!std::exchange(is_stale_, false)) return;
  for (PhaseId phase : {KernelCircuit::refresh, KernelCircuit::prime})
    batch.emplace_back(RunPhase{phase, sent_time_});
}

std::int64_t Coordinator::steps_for_a_batch() const {
  if (!seconds_per_step_) return 1;
  return static_cast<std::int64_t>(std::clamp(batch_seconds / *seconds_per_step_, 1.0, 1e6));
}

void Coordinator::add_steps(Job& job, Batch& batch, Flight& flight) {
  CheckedRequest& request = job.request;
  const std::int64_t most_steps = steps_for_a_batch();
  std::int64_t launches = 0;
  while (request.steps > 0 && flight.steps < most_steps &&
         launches + std::ssize(flight.fetches) < most_launches) {
    refresh_if_stale(batch);
    std::int64_t until_due = request.steps;
    for (const auto& recording : request.recordings)
      until_due = std::min(until_due, recording.every - sent_time_ % recording.every);

    const PhaseId id = *std::ranges::find_if(
        advances_, [&](PhaseId one) { return circuit_.phases[one].steps <= until_due; });
    const optimizer::Phase& phase = circuit_.phases[id];
    const std::int64_t tasks = std::max<std::int64_t>(std::ssize(phase.tasks), 1);
    const std::int64_t count =
        std::min({until_due / phase.steps, ceil_div(most_steps - flight.steps, phase.steps),
                  ceil_div(most_launches - launches, tasks)});
    batch.emplace_back(RunPhase{id, sent_time_, count});
    launches += count * tasks;
    sent_time_ += count * phase.steps;
    flight.steps += count * phase.steps;
    request.steps -= count * phase.steps;

    for (std::size_t k = 0; k < request.recordings.size(); ++k) {
      const auto& [field, every] = request.recordings[k];
      if (sent_time_ % every == 0) add_read({{field, sent_time_}, k}, batch, flight);
    }
  }
}

void Coordinator::add_read(const Fetch& fetch, Batch& batch, Flight& flight) {
  if (circuit_.fields[fetch.read.field].observe) refresh_if_stale(batch);
  batch.emplace_back(fetch.read);
  flight.fetches.push_back(fetch);
}

bool Coordinator::should_tune() const {
  return tuner_ && (compiled_.config.tune == Tune::full ||
                    report_.status.stepping_seconds > seconds_before_tuning);
}

std::optional<DeviceOrder> Coordinator::next_tuning_order() {
  // A rehearsal is timed with the device to itself.
  if (!tuner_ || (trial_is_built_ && !flights_.empty())) return std::nullopt;
  if (!requested_trial_) return BuildAhead{requested_trial_.emplace(tuner_->current())};
  if (!trial_is_built_) return std::nullopt;
  flights_.emplace_back();
  last_batch_jumped_ = false;
  return RunBatch{{tuner_->rehearsal(sent_time_)}};
}

void Coordinator::handle(const Built& built) {
  trial_is_built_ = built.failure.empty();
  if (trial_is_built_ || !tuner_) return;
  compiled_.log.warn("the tuner skips a kernel: " + built.failure);
  tuner_->skip();
  finish_tuning_if_done();
}

void Coordinator::finish_tuning_if_done() {
  if (!tuner_ || (!tuner_->is_done() && tuner_->current() == requested_trial_)) return;
  requested_trial_.reset();
  trial_is_built_ = false;
  if (!tuner_->is_done()) return;
  if (const auto winner = tuner_->winner(); winner && compiled_.device) {
    advances_ = circuit_.advances_with(*winner);
    Winners(*compiled_.plan, *compiled_.device, compiled_.config).remember(*winner);
  }
  tuner_.reset();
}

}  // namespace pinion::actors
