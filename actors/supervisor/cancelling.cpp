// The coordinator's methods for ending requests early. A stop drops every caller's steps, and lets
// all else take effect. A cancellation does the same to one request that has begun, and withdraws
// one that has not. Either way the request makes its reads, so its reply has the usual shape.
// A cancelled request waits for no callback.
#include <algorithm>
#include <set>

#include "actors/supervisor/coordinator.hpp"

namespace pinion::actors {
namespace {

/// A request that ends early must not wait for sensors, whose data may never come.
void stop_awaiting_sensors(const JobPointer& job) {
  job->awaits = std::min(job->awaits, Job::Awaits::deliveries);
}

void drop_steps(const JobPointer& job) {
  if (job->request.steps > 0 || job->request.run) job->reply.is_cancelled = true;
  job->request.steps = 0;
  job->request.run = false;
  stop_awaiting_sensors(job);
}

bool is_reset(const JobPointer& job) { return job->request.reset; }

/// Makes the last of the jobs to be answered also call `respond`, with the sum of their replies.
void respond_after(const std::vector<JobPointer>& jobs, Reply sum, Respond respond) {
  struct Pending {
    std::size_t unanswered;
    Reply sum;
    Respond respond;
  };
  if (jobs.empty()) return respond(std::move(sum));
  const auto pending =
      std::make_shared<Pending>(Pending{jobs.size(), std::move(sum), std::move(respond)});
  for (const JobPointer& job : jobs) {
    job->respond = [pending, own = std::move(job->respond)](Outcome outcome) {
      if (const auto* reply = std::get_if<Reply>(&outcome)) {
        pending->sum.time = reply->time;
        pending->sum.steps += reply->steps;
        pending->sum.is_cancelled |= reply->is_cancelled;
      }
      own(std::move(outcome));
      if (--pending->unanswered == 0) pending->respond(std::move(pending->sum));
    };
  }
}

}  // namespace

void Coordinator::handle(const StopMessage& message) {
  std::ranges::for_each(finishing_, stop_awaiting_sensors);
  std::ranges::for_each(waiting_, drop_steps);
  for (const JobPointer& job : joined_) {
    job->reply.is_cancelled = job->has_steps;
    stop_awaiting_sensors(job);
  }
  ports_.cancel_next();
  end_run();
  waiting_.push_back(
      std::make_shared<Job>(Job{.respond = message.respond, .awaits = Job::Awaits::deliveries}));
}

void Coordinator::handle(const CancelMessage& message) {
  std::vector<JobPointer> all;
  const auto select = [&](const auto& jobs) {
    std::vector<JobPointer> selected;
    std::ranges::copy_if(jobs, std::back_inserter(selected), [&](const JobPointer& job) {
      return message.selects(job->key, job->has_steps || job->joins_run);
    });
    all.insert(all.end(), selected.begin(), selected.end());
    return selected;
  };
  const std::vector waiting = select(waiting_);
  const std::vector joined = select(joined_);
  select(finishing_);
  for (const JobPointer& job : all) job->awaits = Job::Awaits::none;
  if (message.respond) respond_after(all, {.time = report_.status.time}, message.respond);
  if (!waiting.empty()) cancel_waiting(waiting);
  for (const JobPointer& job : joined) cancel_joined(job);
}

void Coordinator::cancel_waiting(const std::vector<JobPointer>& jobs) {
  if (jobs.front() == waiting_.front()) ports_.cancel_next();
  // After a failure, the requests that have been accepted since depend on the first reset.
  const auto first_usable = [&] {
    return is_halted_ ? std::ranges::find_if(waiting_, is_reset) : waiting_.begin();
  };
  const auto place = first_usable();
  const JobPointer needed_reset = is_halted_ && place != waiting_.end() ? *place : nullptr;
  std::set<JobPointer> answered;
  for (const JobPointer& job : jobs) {
    drop_steps(job);
    job->joins_run = false;
    if (job->is_hold || (!job->has_begun && job != needed_reset)) {
      if (withdraw(*job)) answered.insert(job);
    }
  }
  std::erase_if(waiting_, [&](const JobPointer& job) { return answered.contains(job); });
  // The reads of withdrawn jobs move ahead, so that no later reset or move holds them up.
  if (const auto first = first_usable(); first != waiting_.end()) {
    std::stable_partition(first + 1, waiting_.end(), [](const JobPointer& job) {
      return job->may_overtake && job->reply.is_cancelled;
    });
  }
  recheck_sets();
}

void Coordinator::cancel_joined(const JobPointer& job) {
  if (std::erase(joined_, job) == 0) return;
  job->reply.is_cancelled = true;
  await_completion(job);
  if (!job->run_steps || run_->key != job->key) return;
  ports_.cancel_next();
  end_run();
}

/// Leaves only the reads of a job. If it has none, this answers it and returns true.
bool Coordinator::withdraw(Job& job) {
  CheckedRequest& request = job.request;
  request = {.reads = std::move(request.reads),
             .windows = std::move(request.windows),
             .checkpoint = request.checkpoint,
             .entries_read = std::move(request.entries_read),
             .keeps = std::move(request.keeps)};
  job.written.clear();
  job.reply.is_cancelled = true;
  if (request.has_reads() || request.checkpoint) {
    if (!std::exchange(job.may_overtake, true)) ++waiting_reads_;
    return false;
  }
  job.reply.time = report_.status.time;
  job.reply.has_ended = ports_.has_ended();
  job.respond(std::move(job.reply));
  return true;
}

/// Refuses the waiting jobs whose params met the model's requirements only together with those of a
/// job that has been withdrawn.
void Coordinator::recheck_sets() {
  accepted_params_ = batcher_.params();
  std::erase_if(waiting_, [&](const JobPointer& job) {
    if (job->request.sets.empty()) return false;
    ParamValues after = job->request.sets;
    after.insert(accepted_params_.begin(), accepted_params_.end());
    try {
      if (!compiled_.requirements.is_empty()) compiled_.requirements.check(after);
    } catch (const InputError&) {
      job->respond(std::current_exception());
      return true;
    }
    accepted_params_ = std::move(after);
    return false;
  });
}

}  // namespace pinion::actors
