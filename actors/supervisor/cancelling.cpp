// The coordinator's methods for ending requests early. A stop drops every caller's steps, and lets
// all else take effect. A cancellation does the same to one request that has begun, and withdraws
// one that has not. Either way the request makes its reads, so its reply has the usual shape.
#include <algorithm>
#include <ranges>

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
  std::ranges::for_each(select(finishing_), stop_awaiting_sensors);
  if (message.respond) respond_after(all, {.time = report_.status.time}, message.respond);
  // Each withdrawn job moves ahead of the others, so going backwards keeps their order.
  for (const JobPointer& job : waiting | std::views::reverse) cancel_waiting(job);
  for (const JobPointer& job : joined) cancel_joined(job);
  if (!waiting.empty()) recheck_sets();
}

void Coordinator::cancel_waiting(const JobPointer& job) {
  if (job->is_hold) {
    std::erase(waiting_, job);
    return job->respond(Reply{.is_cancelled = true});
  }
  if (job == waiting_.front()) ports_.cancel_next();
  drop_steps(job);
  job->joins_run = false;
  if (!job->has_begun) withdraw(job);
}

void Coordinator::cancel_joined(const JobPointer& job) {
  if (std::erase(joined_, job) == 0) return;
  job->reply.is_cancelled = true;
  stop_awaiting_sensors(job);
  await_completion(job);
  if (!job->run_steps || run_->key != job->key) return;
  ports_.cancel_next();
  end_run();
}

/// Leaves only the reads of a job, and moves it ahead so that it is answered soon.
void Coordinator::withdraw(const JobPointer& job) {
  // After a failure, nothing can be read before the reset.
  const auto first = is_halted_ ? std::ranges::find_if(waiting_, is_reset) : waiting_.begin();
  const auto place = std::ranges::find(waiting_, job);
  // A reset whose turn has come has already ended the background run, or the failure.
  if (place == first && is_reset(job)) return;
  CheckedRequest& request = job->request;
  request = {.reads = std::move(request.reads),
             .windows = std::move(request.windows),
             .checkpoint = request.checkpoint,
             .entries_read = std::move(request.entries_read),
             .keeps = std::move(request.keeps)};
  job->written.clear();
  job->awaits = Job::Awaits::none;
  job->reply.is_cancelled = true;
  if (!std::exchange(job->may_overtake, true)) ++waiting_reads_;
  if (place > first) std::rotate(first + 1, place, place + 1);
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
