#include "actors/supervisor/batcher.hpp"

#include <algorithm>
#include <utility>

#include "core/fields/encoding.hpp"

namespace pinion::actors {

using optimizer::KernelCircuit;
using Readiness = Ports::Readiness;

Batcher::Batcher(const Compiled& compiled, Ports& ports, Subscribers& subscribers)
    : ports_(ports),
      subscribers_(subscribers),
      params_(compiled.params),
      may_fall_back_(!compiled.fallbacks.empty()) {
  adopt(compiled);
}

void Batcher::adopt(const Compiled& compiled) {
  plan_ = compiled.plan.get();
  circuit_ = &plan_->circuit;
  step_phases_ = circuit_->step_phases;
  seconds_per_step_.reset();
  is_stale_ = true;
}

Batch Batcher::take_arrival(const std::vector<WritePlane>& luggage) {
  Batch batch;
  std::ranges::move(param_writes(params_, *plan_), std::back_inserter(batch));
  batch.emplace_back(RunPhase{KernelCircuit::initialise});
  build_steps(batch);
  batch.insert(batch.end(), luggage.begin(), luggage.end());
  return batch;
}

void Batcher::build_steps(Batch& batch) const {
  for (PhaseId phase : {KernelCircuit::refresh, KernelCircuit::prime, step_phases_[0]})
    batch.emplace_back(RunTasks{phase});
}

bool Batcher::can_step() {
  return subscribers_.have_room() &&
         (ports_.is_empty() || ports_.ask_for_next() != Readiness::waiting);
}

bool Batcher::can_send(const Job& job, bool is_idle) {
  const CheckedRequest& request = job.request;
  if (request.reset && !job.has_begun) return is_idle && ports_.is_quiet();
  if (request.reset) return can_step();
  return request.steps == 0 || !request.sets.empty() || !request.writes.empty() || can_step();
}

RunBatch Batcher::take_batch(Flight& flight) {
  Job& job = *flight.job;
  CheckedRequest& request = job.request;
  Draft draft{flight, request};
  if (!std::exchange(job.has_begun, true)) begin(draft);
  // The frames for time 0 are read only once the device has memory for them.
  if (request.reset && !add_band(draft) && (ports_.is_empty() || draft.batch.empty()))
    finish_reset(draft);
  if (!request.reset) {
    is_stale_ = is_stale_ || !request.writes.empty();
    std::ranges::move(std::exchange(request.writes, {}), std::back_inserter(draft.batch));
    if (request.steps > 0) add_steps(draft);
  }
  if (request.is_sent()) {
    for (std::uint32_t field : request.reads) add_read(draft, {{field, time_}, std::nullopt});
    for (const ReadField& window : request.windows)
      add_read(draft, {{window.field, time_, false, window.part}, std::nullopt});
  }
  flight.end_time = time_;
  flight.end_round = ports_.round();

  constexpr double longest_out_of_turn = 200e-6;
  const double seconds = seconds_per_step_.value_or(0) * static_cast<double>(flight.steps);
  return {std::move(draft.batch), seconds > longest_out_of_turn};
}

void Batcher::begin(Draft& draft) {
  CheckedRequest& request = draft.request;
  const ParamValues sets = std::exchange(request.sets, {});
  for (const auto& [name, value] : sets) params_[name] = value;
  std::ranges::move(param_writes(request.reset ? params_ : sets, *plan_),
                    std::back_inserter(draft.batch));
  is_stale_ = is_stale_ || request.reset || !sets.empty();
  if (request.reset) {
    draft.batch.emplace_back(RunPhase{KernelCircuit::initialise});
    // Another place can take over only before anything has run, so what steps is built now.
    if (std::exchange(may_fall_back_, false)) build_steps(draft.batch);
    Resumption* start = request.resumption ? &*request.resumption : nullptr;
    if (start != nullptr)
      std::ranges::move(std::exchange(start->writes, {}), std::back_inserter(draft.batch));
    time_ = start != nullptr ? start->time : 0;
    ports_.restart(start);
    subscribers_.restart();
  }
  if (const std::optional<SubscriberId> id = draft.flight.job->subscriber) {
    subscribers_.add(*id, std::exchange(request.recordings, {}));
    std::vector<Recorder> its_own = subscribers_.recorders();
    std::erase_if(its_own, [&](const Recorder& one) { return one.subscriber != id; });
    add_samples(draft, its_own);
  }
}

/// Returns false if the checkpoint, if any, has no band left.
bool Batcher::add_band(Draft& draft) const {
  std::optional<Resumption>& start = draft.request.resumption;
  if (!start || start->bands.empty()) return false;
  std::ranges::move(patch_writes(start->bands.front()(), *plan_), std::back_inserter(draft.batch));
  start->bands.pop_front();
  return true;
}

void Batcher::finish_reset(Draft& draft) {
  draft.request.reset = false;
  Batch refresh;
  refresh_if_stale(refresh);
  ports_.add_arrival(draft.batch, refresh);
  add_samples(draft, subscribers_.recorders());
}

void Batcher::refresh_if_stale(Batch& batch) {
  if (!std::exchange(is_stale_, false)) return;
  for (PhaseId phase : {KernelCircuit::refresh, KernelCircuit::prime})
    batch.emplace_back(RunPhase{phase, time_});
}

std::int64_t Batcher::steps_for_a_batch() const {
  if (!seconds_per_step_ || main_phase().calls_host) return 1;
  return static_cast<std::int64_t>(std::clamp(batch_seconds / *seconds_per_step_, 1.0, 1e6));
}

void Batcher::add_steps(Draft& draft) {
  constexpr std::size_t max_fetched_bytes = 16 << 20;
  CheckedRequest& request = draft.request;
  const Flight& flight = draft.flight;
  draft.recorders = subscribers_.recorders();
  for (std::size_t k = 0; k < request.recordings.size(); ++k)
    draft.recorders.push_back({request.recordings[k], std::nullopt, k});
  const std::int64_t max_steps = steps_for_a_batch();
  const std::int64_t max_samples = subscribers_.max_samples();

  while (request.steps > 0 && flight.steps < max_steps &&
         std::ssize(flight.fetches) < max_samples && draft.fetched_bytes < max_fetched_bytes &&
         draft.launches + std::ssize(flight.fetches) < max_launches && can_step()) {
    refresh_if_stale(draft.batch);
    if (ports_.is_empty()) {
      add_advance(draft, max_steps - flight.steps);
    } else if (ports_.ask_for_next() == Readiness::ready) {
      add_advance(draft, 1);
      ports_.add_arrival(draft.batch, {});
    } else {
      if (!ports_.has_ended()) ports_.add_drain(draft.batch);
      request.steps = 0;
      return;
    }
    add_samples(draft, draft.recorders);
  }
}

/// Takes the longest blocks of steps that end before anything is due.
void Batcher::add_advance(Draft& draft, std::int64_t max_steps) {
  std::int64_t until_due = draft.request.steps;
  for (const Recorder& recorder : draft.recorders)
    until_due = std::min(until_due, recorder.recorded.every - time_ % recorder.recorded.every);

  const PhaseId id = *std::ranges::find_if(
      step_phases_, [&](PhaseId one) { return circuit_->phases[one].steps <= until_due; });
  const optimizer::Phase& phase = circuit_->phases[id];
  const std::int64_t tasks = std::max<std::int64_t>(std::ssize(phase.tasks), 1);
  const std::int64_t count = std::min({until_due / phase.steps, ceil_div(max_steps, phase.steps),
                                       ceil_div(max_launches - draft.launches, tasks)});
  draft.batch.emplace_back(RunPhase{id, time_, count});
  draft.launches += count * tasks;
  time_ += count * phase.steps;
  draft.flight.steps += count * phase.steps;
  draft.request.steps -= count * phase.steps;
}

void Batcher::add_samples(Draft& draft, const std::vector<Recorder>& recorders) {
  for (const Recorder& recorder : recorders) {
    if (time_ % recorder.recorded.every == 0)
      add_read(draft, {{recorder.recorded.field, time_}, recorder});
  }
}

void Batcher::add_read(Draft& draft, const Fetch& fetch) {
  const optimizer::NamedField& field = circuit_->fields[fetch.read.field];
  if (field.observe) refresh_if_stale(draft.batch);
  draft.batch.emplace_back(fetch.read);
  draft.flight.fetches.push_back(fetch);
  draft.fetched_bytes += encoded_bytes(field.info.type, Encoding::f32);
}

}  // namespace pinion::actors
