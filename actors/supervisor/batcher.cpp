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
  set_plan(compiled);
}

void Batcher::set_plan(const Compiled& compiled) {
  plan_ = compiled.plan.get();
  circuit_ = &plan_->circuit;
  step_phases_ = circuit_->step_phases;
  seconds_per_step_.reset();
  is_stale_ = true;
}

Batch Batcher::make_move_batch(const std::vector<WritePlane>& saved_planes) {
  Batch batch;
  std::ranges::move(param_writes(params_, *plan_), std::back_inserter(batch));
  batch.emplace_back(RunPhase{KernelCircuit::initialise});
  build_steps(batch);
  batch.insert(batch.end(), saved_planes.begin(), saved_planes.end());
  return batch;
}

void Batcher::build_steps(Batch& batch) const {
  for (PhaseId phase : {KernelCircuit::refresh, KernelCircuit::prime, step_phases_[0]})
    batch.emplace_back(RunTasks{phase});
}

bool Batcher::can_step() {
  return subscribers_.have_room() &&
         (ports_.is_empty() || ports_.request_next() != Readiness::waiting);
}

bool Batcher::can_send(const Job& job, bool is_idle) {
  const CheckedRequest& request = job.request;
  if (request.reset && !job.has_begun) return is_idle && ports_.is_idle();
  if (request.reset) return can_step();
  return request.steps == 0 || !request.sets.empty() || !request.writes.empty() || can_step();
}

RunBatch Batcher::take_batch(PendingBatch& pending) {
  Job& job = *pending.job;
  CheckedRequest& request = job.request;
  BatchBuilder builder{pending, request};
  if (!std::exchange(job.has_begun, true)) begin(builder);
  // The frames for time 0 can be read only once the device has allocated their memory, so with
  // ports the reset ends in a later batch.
  if (request.reset && !add_band(builder) && (ports_.is_empty() || builder.batch.empty()))
    finish_reset(builder);
  if (!request.reset) {
    is_stale_ = is_stale_ || !request.writes.empty();
    std::ranges::move(std::exchange(request.writes, {}), std::back_inserter(builder.batch));
    if (request.steps > 0) add_steps(builder);
  }
  if (request.is_sent()) {
    for (std::uint32_t field : request.reads) add_read(builder, {{field, time_}, std::nullopt});
    for (const ReadField& window : request.windows)
      add_read(builder, {{window.field, time_, false, window.part}, std::nullopt});
  }
  pending.end_time = time_;
  pending.end_tick = ports_.tick();

  constexpr double max_unsliced_seconds = 200e-6;
  const double seconds = seconds_per_step_.value_or(0) * static_cast<double>(pending.steps);
  return {std::move(builder.batch), seconds > max_unsliced_seconds};
}

void Batcher::begin(BatchBuilder& builder) {
  CheckedRequest& request = builder.request;
  const ParamValues sets = std::exchange(request.sets, {});
  for (const auto& [name, value] : sets) params_[name] = value;
  std::ranges::move(param_writes(request.reset ? params_ : sets, *plan_),
                    std::back_inserter(builder.batch));
  is_stale_ = is_stale_ || request.reset || !sets.empty();
  if (request.reset) {
    builder.batch.emplace_back(RunPhase{KernelCircuit::initialise});
    // Falling back to another place is possible only before anything has run, so the stepping
    // phases are built now, to reveal any failure.
    if (std::exchange(may_fall_back_, false)) build_steps(builder.batch);
    RestorePoint* start = request.restore_point ? &*request.restore_point : nullptr;
    if (start != nullptr)
      std::ranges::move(std::exchange(start->writes, {}), std::back_inserter(builder.batch));
    time_ = start != nullptr ? start->time : 0;
    ports_.restart(start);
    subscribers_.restart();
  }
  if (const std::optional<SubscriberId> id = builder.pending.job->subscriber) {
    subscribers_.add(*id, std::exchange(request.recordings, {}));
    std::vector<Sampler> own_samplers = subscribers_.samplers();
    std::erase_if(own_samplers, [&](const Sampler& one) { return one.subscriber != id; });
    add_samples(builder, own_samplers);
  }
}

/// Adds the writes for the next band of a checkpoint that is being restored. Returns false if there
/// is no such band.
bool Batcher::add_band(BatchBuilder& builder) const {
  std::optional<RestorePoint>& start = builder.request.restore_point;
  if (!start || start->bands.empty()) return false;
  std::ranges::move(patch_writes(start->bands.front()(), *plan_),
                    std::back_inserter(builder.batch));
  start->bands.pop_front();
  return true;
}

void Batcher::finish_reset(BatchBuilder& builder) {
  builder.request.reset = false;
  Batch refresh;
  refresh_if_stale(refresh);
  ports_.add_tick(builder.batch, refresh);
  add_samples(builder, subscribers_.samplers());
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

void Batcher::add_steps(BatchBuilder& builder) {
  constexpr std::size_t max_fetched_bytes = 16 << 20;
  CheckedRequest& request = builder.request;
  const PendingBatch& pending = builder.pending;
  builder.samplers = subscribers_.samplers();
  for (std::size_t k = 0; k < request.recordings.size(); ++k)
    builder.samplers.push_back({request.recordings[k], std::nullopt, k});
  const std::int64_t max_steps = steps_for_a_batch();
  const std::int64_t max_samples = subscribers_.max_samples();

  while (request.steps > 0 && pending.steps < max_steps &&
         std::ssize(pending.fetches) < max_samples && builder.fetched_bytes < max_fetched_bytes &&
         builder.launches + std::ssize(pending.fetches) < max_launches && can_step()) {
    refresh_if_stale(builder.batch);
    if (ports_.is_empty()) {
      add_time_blocks(builder, max_steps - pending.steps);
    } else if (ports_.request_next() == Readiness::ready) {
      add_time_blocks(builder, 1);
      ports_.add_tick(builder.batch, {});
    } else {
      if (!ports_.has_ended()) ports_.add_drain(builder.batch);
      request.steps = 0;
      return;
    }
    add_samples(builder, builder.samplers);
  }
}

/// Adds the longest time blocks that end no later than the next sample or the request's last step.
void Batcher::add_time_blocks(BatchBuilder& builder, std::int64_t max_steps) {
  std::int64_t until_due = builder.request.steps;
  for (const Sampler& sampler : builder.samplers)
    until_due = std::min(until_due, sampler.recording.every - time_ % sampler.recording.every);

  const PhaseId id = *std::ranges::find_if(
      step_phases_, [&](PhaseId one) { return circuit_->phases[one].steps <= until_due; });
  const optimizer::Phase& phase = circuit_->phases[id];
  const std::int64_t tasks = std::max<std::int64_t>(std::ssize(phase.tasks), 1);
  const std::int64_t count = std::min({until_due / phase.steps, ceil_div(max_steps, phase.steps),
                                       ceil_div(max_launches - builder.launches, tasks)});
  builder.batch.emplace_back(RunPhase{id, time_, count});
  builder.launches += count * tasks;
  time_ += count * phase.steps;
  builder.pending.steps += count * phase.steps;
  builder.request.steps -= count * phase.steps;
}

void Batcher::add_samples(BatchBuilder& builder, const std::vector<Sampler>& samplers) {
  for (const Sampler& sampler : samplers) {
    if (time_ % sampler.recording.every == 0)
      add_read(builder, {{sampler.recording.field, time_}, sampler});
  }
}

void Batcher::add_read(BatchBuilder& builder, const Fetch& fetch) {
  const optimizer::NamedField& field = circuit_->fields[fetch.read.field];
  if (field.observe) refresh_if_stale(builder.batch);
  builder.batch.emplace_back(fetch.read);
  builder.pending.fetches.push_back(fetch);
  builder.fetched_bytes += encoded_bytes(field.info.type, Encoding::f32);
}

}  // namespace pinion::actors
