#include "actors/supervisor/batcher.hpp"

#include <algorithm>
#include <utility>

#include "core/fields/encoding.hpp"

namespace pinion::actors {

using optimizer::KernelCircuit;
using Readiness = Ports::Readiness;

constexpr std::size_t max_fetched_bytes = 16 << 20;

Batcher::Batcher(const Compiled& compiled, Ports& ports, Subscribers& subscribers)
    : ports_(ports),
      subscribers_(subscribers),
      phases_(compiled.plan->circuit),
      params_(compiled.params),
      may_fall_back_(!compiled.fallbacks.empty()),
      builds_all_(compiled.config.eager_build) {
  set_plan(compiled);
}

void Batcher::set_plan(const Compiled& compiled) {
  plan_ = compiled.plan.get();
  stores_planes_ = compiled.candidate.device && !compiled.distribution;
  batch_seconds_ = compiled.distribution ? group_batch_seconds : batch_seconds;
  circuit_ = &plan_->circuit;
  phases_ = PhaseChoice(*circuit_);
  if (compiled.config.steps_per_launch == 0 && compiled.config.tune != Tune::full &&
      !compiled.config.eager_build)
    phases_.start_plainly();
  seconds_per_step_.reset();
  is_stale_ = true;
  hoisted_from_.clear();
  std::vector refreshes{KernelCircuit::refresh};
  for (const optimizer::RecordingPhases& one : circuit_->recordings)
    refreshes.push_back(one.refresh);
  for (const PhaseId phase : refreshes) {
    for (const optimizer::Task& task : circuit_->phases[phase].tasks)
      hoisted_from_.insert(task.reads.begin(), task.reads.end());
  }
  if (!compiled.distribution) return;
  // A refresh also gives each device the rows that it needs of the planes that no step changes.
  for (const Plan& shard : compiled.distribution->partitioning.shards) {
    for (const optimizer::Task& task : shard.circuit.phases[KernelCircuit::refresh].tasks)
      hoisted_from_.insert(task.reads.begin(), task.reads.end());
  }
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
  for (PhaseId phase : {KernelCircuit::refresh, KernelCircuit::prime, circuit_->step_phases.back()})
    batch.emplace_back(RunTasks{phase});
}

void Batcher::build_all(Batch& batch) const {
  build_steps(batch);
  for (const optimizer::NamedField& field : circuit_->fields) {
    if (field.observe) batch.emplace_back(RunTasks{*field.observe});
  }
  for (const optimizer::RecordingPhases& recording : circuit_->recordings) {
    batch.emplace_back(RunTasks{recording.refresh});
    for (PhaseId phase : recording.step_phases) batch.emplace_back(RunTasks{phase});
  }
  for (PhaseId id : circuit_->step_phases) {
    batch.emplace_back(RunTasks{id});
    // PoCL finishes compiling a kernel at its first launch.
    const optimizer::Phase& phase = circuit_->phases[id];
    if (!phase.calls_host && !phase.has_loops())
      batch.emplace_back(RunPhase{.phase = id, .is_timing_run = true});
  }
}

bool Batcher::can_step(const CheckedRequest& request) {
  return subscribers_.have_room() &&
         (ports_.is_empty() || ports_.request_next(request.steps) != Readiness::waiting);
}

bool Batcher::can_send(const Job& job, bool is_idle) {
  const CheckedRequest& request = job.request;
  if (request.reset && !job.has_begun) return is_idle && ports_.is_idle();
  if (request.reset) return can_step(request);
  return request.steps == 0 || !request.sets.empty() || !request.writes.empty() ||
         can_step(request);
}

RunBatch Batcher::take_batch(PendingBatch& pending) {
  Job& job = *pending.job;
  CheckedRequest& request = job.request;
  BatchBuilder builder{pending, request};
  if (!std::exchange(job.has_begun, true)) begin(builder);
  // The frames for time 0 can be read only once the device has allocated their memory, so with
  // ports the reset ends in a later batch.
  if (request.reset && !add_part(builder) && (ports_.is_empty() || builder.batch.empty()))
    finish_reset(builder);
  if (!request.reset) {
    is_primed_ = is_primed_ && request.writes.empty() && !request.time;
    time_ = std::exchange(request.time, std::nullopt).value_or(time_);
    for (WritePlane& write : std::exchange(request.writes, {})) {
      is_stale_ = is_stale_ || hoisted_from_.contains(write.target);
      if (write.stored && !stores_planes_)
        write.values = std::exchange(write.stored, {})->to_array(circuit_->target.precision);
      builder.batch.emplace_back(std::move(write));
    }
    if (request.steps > 0) add_steps(builder);
  }
  if (request.is_sent()) {
    for (std::uint32_t field : request.reads) add_read(builder, {{field, time_}, std::nullopt});
    for (const ReadField& window : request.windows)
      add_read(builder, {{window.field, time_, false, window.part}, std::nullopt});
    for (std::uint32_t field : request.keeps)
      add_read(builder, {{field, time_, false, {}, stores_planes_}, std::nullopt, true});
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
    // Falling back to another place is possible only before anything has run, so the
    // single step is built now, to reveal any failure.
    if (std::exchange(may_fall_back_, false)) build_steps(builder.batch);
    if (std::exchange(builds_all_, false)) build_all(builder.batch);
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

/// Adds the writes for the next part of a checkpoint that is being restored. Returns false if there
/// is no such part.
bool Batcher::add_part(BatchBuilder& builder) const {
  std::optional<RestorePoint>& start = builder.request.restore_point;
  if (!start || start->parts.empty()) return false;
  std::ranges::move(patch_writes(start->parts.front()(), *plan_),
                    std::back_inserter(builder.batch));
  start->parts.pop_front();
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
  if (is_stale_) {
    refreshed_.clear();
    batch.emplace_back(RunPhase{KernelCircuit::refresh, time_});
  }
  if (is_stale_ || !is_primed_) batch.emplace_back(RunPhase{KernelCircuit::prime, time_});
  is_stale_ = false;
  is_primed_ = true;
}

void Batcher::refresh_if_stale(Batch& batch, const optimizer::RecordingPhases& recording) {
  if (refreshed_.insert(recording.refresh).second)
    batch.emplace_back(RunPhase{recording.refresh, time_});
}

std::int64_t Batcher::steps_for_a_batch() const {
  if (!seconds_per_step_ || phases_.main_phase().calls_host) return 1;
  return static_cast<std::int64_t>(std::clamp(batch_seconds_ / *seconds_per_step_, 1.0, 1e6));
}

void Batcher::add_steps(BatchBuilder& builder) {
  CheckedRequest& request = builder.request;
  const PendingBatch& pending = builder.pending;
  builder.samplers = subscribers_.samplers();
  for (std::size_t k = 0; k < request.recordings.size(); ++k)
    builder.samplers.push_back({request.recordings[k], std::nullopt, k});
  const std::int64_t max_steps = steps_for_a_batch();
  phases_.expect(request.steps);
  const optimizer::RecordingPhases* const recording = phases_.recording_for(builder.samplers);

  while (request.steps > 0 && pending.steps < max_steps &&
         builder.samples < subscribers_.max_samples() &&
         builder.fetched_bytes < max_fetched_bytes &&
         builder.launches + std::ssize(pending.fetches) < max_launches && can_step(request)) {
    refresh_if_stale(builder.batch);
    if (!ports_.is_empty() && ports_.request_next(request.steps) == Readiness::ended) {
      if (!ports_.has_ended()) ports_.add_drain(builder.batch);
      request.steps = 0;
      return;
    }
    if (pending.steps == 0 && request.steps == 1 && add_step_with_reads(builder)) return;
    if (recording == nullptr || !add_recorded_steps(builder, *recording, max_steps - pending.steps))
      add_time_blocks(builder, max_steps - pending.steps);
  }
}

/// Returns how many steps can be taken before one of these samplers is due or the frames run out.
std::int64_t Batcher::steps_until_due(const BatchBuilder& builder,
                                      const std::vector<Sampler>& samplers) const {
  std::int64_t steps =
      ports_.allow_blocks() ? std::min(builder.request.steps, ports_.steps_read_ahead()) : 1;
  for (const Sampler& sampler : samplers)
    steps = std::min(steps, sampler.recording.every - time_ % sampler.recording.every);
  return steps;
}

/// Adds the longest time blocks that end no later than the next sample, and any samples at their
/// end.
void Batcher::add_time_blocks(BatchBuilder& builder, std::int64_t max_steps) {
  const std::int64_t until_due = steps_until_due(builder, builder.samplers);
  add_phase(builder, phases_.longest_within(until_due), until_due, max_steps);
  add_samples(builder, builder.samplers);
}

/// Adds time blocks that take samples on their way. Returns false if none is short enough.
bool Batcher::add_recorded_steps(BatchBuilder& builder, const optimizer::RecordingPhases& recording,
                                 std::int64_t max_steps) {
  std::vector<Sampler> inside;
  std::vector<Sampler> outside;
  for (const Sampler& sampler : builder.samplers)
    (recording.has(sampler.recording.field) ? inside : outside).push_back(sampler);
  const std::int64_t until_due = steps_until_due(builder, outside);
  const std::optional<PhaseId> id = phases_.longest_within(recording.step_phases, until_due);
  // A subscriber that takes a batch's time over one sample would be slow to stop after a block.
  if (!id || subscribers_.max_samples() == 1) return false;

  refresh_if_stale(builder.batch, recording);
  std::size_t bytes_per_step = 0;
  for (const std::uint32_t field : recording.fields)
    bytes_per_step += encoded_bytes(circuit_->fields[field].info.type, Encoding::f32);
  const std::int64_t room = std::min(subscribers_.max_samples() - builder.samples,
                                     static_cast<std::int64_t>(max_fetched_bytes / bytes_per_step));
  const std::int64_t limit = std::min(until_due, std::max(room, circuit_->phases[*id].steps));
  const std::int64_t steps = add_phase(builder, *id, limit, max_steps);
  builder.samples += steps * std::ssize(inside);
  builder.fetched_bytes += steps * bytes_per_step;
  builder.pending.fetches.emplace_back(
      RecordedSteps{&recording, time_ - steps, steps, std::move(inside)});
  add_samples(builder, outside);
  return true;
}

/// Adds one step that also gives the job's reads, which saves a launch for a host that takes part
/// in every step. Returns false if no phase does that.
bool Batcher::add_step_with_reads(BatchBuilder& builder) {
  const optimizer::RecordingPhases* const recording =
      phases_.step_with_reads(builder.request.reads);
  if (recording == nullptr) return false;
  refresh_if_stale(builder.batch, *recording);
  add_phase(builder, recording->step_phases[0], 1, 1);
  builder.pending.fetches.emplace_back(
      RecordedSteps{recording, time_ - 1, 1, {}, std::exchange(builder.request.reads, {})});
  add_samples(builder, builder.samplers);
  return true;
}

/// Runs a phase for at most `limit` steps, and ends with the launch that reaches `max_steps`.
/// Returns the number of steps.
std::int64_t Batcher::add_phase(BatchBuilder& builder, PhaseId id, std::int64_t limit,
                                std::int64_t max_steps) {
  const optimizer::Phase& phase = circuit_->phases[id];
  const std::int64_t launches = std::max<std::int64_t>(phase.launches(), 1);
  const std::int64_t passes = std::min(ceil_div(max_steps, phase.steps_per_launch()),
                                       ceil_div(max_launches - builder.launches, launches));
  const RunPhase run{id, time_, std::min(limit / phase.steps, passes * phase.repeats)};
  const std::int64_t steps = run.count * phase.steps;
  if (ports_.allow_blocks()) ports_.add_frames(builder.batch, steps);
  builder.batch.emplace_back(run);
  if (!ports_.allow_blocks()) ports_.add_tick(builder.batch, {});
  phases_.count(run);
  builder.launches += ceil_div(run.count, phase.repeats) * launches;
  time_ += steps;
  builder.pending.steps += steps;
  builder.request.steps -= steps;
  return steps;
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
  builder.pending.fetches.emplace_back(fetch);
  ++builder.samples;
  builder.fetched_bytes += encoded_bytes(field.info.type, Encoding::f32);
}

}  // namespace pinion::actors
