#include "actors/supervisor/ports.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/support/arithmetic.hpp"

namespace pinion::actors {

using optimizer::Port;

Ports::Ports(const optimizer::KernelCircuit& circuit) : circuit_(&circuit) {
  for (const Port& port : circuit.sensors) sensors_.push_back({port});
  for (const Port& port : circuit.actuators) actuators_.push_back({port});
}

std::int64_t Ports::Source::tick() const { return port.is_pipelined && next > 0 ? next - 1 : next; }

std::int64_t Ports::slots_of(const Port& port) const {
  return circuit_->channels[port.channel].slots;
}

std::size_t Ports::slot_for(const Port& port, std::int64_t tick) const {
  return floor_mod(absolute_time(tick), slots_of(port));
}

bool Ports::is_idle() const {
  return std::ranges::none_of(sensors_, &Source::is_busy) && has_delivered(tick_);
}

std::int64_t Ports::position_of(std::uint32_t field) const {
  const auto found =
      std::ranges::find(sensors_, field, [](const Source& one) { return one.port.field; });
  return found != sensors_.end() ? found->position : 0;
}

std::vector<SensorProgress> Ports::sensor_progress() const {
  std::vector<SensorProgress> all;
  for (const Source& one : sensors_) {
    all.push_back({one.position, one.position + std::ranges::count(one.answers, Reading::data),
                   absolute_time(one.next), one.is_busy});
  }
  return all;
}

void Ports::restart(const RestorePoint* start) {
  origin_ = start != nullptr ? std::optional(start->time) : std::nullopt;
  for (std::size_t k = 0; k < sensors_.size(); ++k)
    sensors_[k] = {.port = sensors_[k].port,
                   .position = start != nullptr ? start->positions[k] : 0};
  for (Sink& sink : actuators_) sink = {sink.port, {{reset_tick, reset_tick}}};
  time_ = tick_ = reset_tick;
  completed_tick_ = reset_tick - 1;
  wanted_times_ = 0;
  is_halted_ = false;
}

void Ports::halt(bool has_device) {
  is_halted_ = true;
  for (Sink& sink : actuators_) {
    if (!has_device)
      std::erase_if(sink.deliveries, [&](Delivery one) { return one.tick > completed_tick_; });
  }
}

Ports::Readiness Ports::request_next(std::int64_t steps) {
  if (has_ended()) return Readiness::ended;
  wanted_times_ = allow_blocks() && time_ >= 0 ? std::max<std::int64_t>(steps, 1) : 1;
  const auto is_exhausted = [](const Source& one) { return one.has_ended && one.answers.empty(); };
  const auto has_room = [&](const Sink& one) {
    return std::ssize(one.deliveries) < slots_of(one.port);
  };
  if (!std::ranges::all_of(actuators_, has_room)) return Readiness::waiting;
  // Time 0 is reached even if a sensor has no frame for it.
  if (time_ >= 0 && std::ranges::any_of(sensors_, is_exhausted)) return Readiness::ended;
  // With fewer frames at hand, the longest time blocks could not be used.
  const std::int64_t needed = std::min<std::int64_t>(wanted_times_, 24);
  const auto has_answered = [&](const Source& one) {
    return one.has_ended || std::ssize(one.answers) >= needed;
  };
  return std::ranges::all_of(sensors_, has_answered) ? Readiness::ready : Readiness::waiting;
}

void Ports::add_tick(Batch& batch, const Batch& after_uploads) {
  tick_ = ++time_;
  wanted_times_ = 0;
  // Pipelined actuators do not depend on this time's frames, so their downloads can overlap the
  // uploads.
  for (Sink& sink : actuators_) {
    if (sink.port.is_pipelined) add_delivery(sink, sink.port.carried, time_ - 1, batch);
  }
  for (Source& source : sensors_) {
    if (source.answers.empty()) continue;
    if (source.answers.front() == Reading::data) {
      batch.emplace_back(Transfer{source.port.channel, slot_for(source.port, time_),
                                  circuit_->fields[source.port.field].planes});
      ++source.position;
    }
    source.answers.pop_front();
  }
  batch.insert(batch.end(), after_uploads.begin(), after_uploads.end());
  for (Sink& sink : actuators_) {
    if (!sink.port.is_pipelined) add_delivery(sink, sink.port.carried, time_, batch);
  }
}

std::int64_t Ports::steps_read_ahead() const {
  std::int64_t steps = std::numeric_limits<std::int64_t>::max();
  for (const Source& source : sensors_)
    steps = std::min({steps, std::ssize(source.answers), source.port.ring_rows});
  return steps;
}

void Ports::add_frames(Batch& batch, std::int64_t steps) {
  if (is_empty()) return;
  for (Source& source : sensors_) {
    source.queue.write(steps, absolute_time(time_ + 1), source.port, *circuit_, batch);
    source.answers.erase(source.answers.begin(), source.answers.begin() + steps);
    source.position += steps;
  }
  tick_ = time_ += steps;
  wanted_times_ -= steps;
}

void Ports::add_drain(Batch& batch) {
  tick_ = time_ + 1;
  wanted_times_ = 0;
  for (Sink& sink : actuators_) {
    if (sink.port.is_pipelined) add_delivery(sink, sink.port.field, time_, batch);
  }
}

void Ports::add_delivery(Sink& sink, std::uint32_t field, std::int64_t time, Batch& batch) {
  if (origin_ && tick_ == 0) return;
  const optimizer::NamedField& carried = circuit_->fields[field];
  if (carried.observe) batch.emplace_back(RunPhase{*carried.observe, absolute_time(time_)});
  batch.emplace_back(Transfer{sink.port.channel, slot_for(sink.port, tick_), carried.planes});
  sink.deliveries.push_back({tick_, time});
}

bool Ports::has_delivered(std::int64_t tick) const {
  return std::ranges::all_of(actuators_, [&](const Sink& sink) {
    return sink.deliveries.empty() || sink.deliveries.front().tick > tick;
  });
}

bool Ports::has_read(std::int64_t tick) const {
  return is_halted_ || std::ranges::all_of(sensors_, [&](const Source& source) {
           return source.has_ended || source.tick() > std::min(tick, time_);
         });
}

bool Ports::may_start(std::int64_t tick) const {
  return completed_tick_ >= reset_tick && has_delivered(tick - 1) && has_read(tick - 1);
}

bool Ports::may_read(const Source& source) const {
  if (source.is_busy || source.has_ended || is_halted_) return false;
  const bool is_early = source.port.is_pipelined && time_ >= 0;
  const bool is_wanted = source.next <= time_ + (is_early ? 1 : wanted_times_);
  const bool has_room = allow_blocks() ? std::ssize(source.answers) < source.port.ring_rows
                                       : source.next - slots_of(source.port) <= completed_tick_;
  return is_wanted && has_room && may_start(source.tick());
}

RunCallback Ports::start_reading(std::size_t sensor) {
  Source& source = sensors_[sensor];
  source.is_busy = true;
  if (allow_blocks() && source.next > 0) {
    const std::int64_t unread = time_ + wanted_times_ + 1 - source.next;
    source.reading = std::make_shared<FrameRun>(FrameRun{std::min(unread, source.port.ring_rows)});
  }
  return {.callback = {CallbackId::sensor, sensor},
          .is_reset = source.next == reset_tick,
          .time = absolute_time(source.next),
          .slot = slot_for(source.port, source.next),
          .position = origin_ ? std::optional(source.position) : std::nullopt,
          .frames = source.reading};
}

std::optional<RunCallback> Ports::next_call() {
  for (std::size_t k = 0; k < sensors_.size(); ++k) {
    if (may_read(sensors_[k])) return start_reading(k);
  }
  for (std::size_t k = 0; k < actuators_.size(); ++k) {
    Sink& sink = actuators_[k];
    if (sink.is_busy || sink.deliveries.empty()) continue;
    const auto [tick, time] = sink.deliveries.front();
    if (tick > completed_tick_ || !may_start(tick)) continue;
    sink.is_busy = true;
    return RunCallback{{CallbackId::actuator, k},
                       tick == reset_tick,
                       absolute_time(time),
                       slot_for(sink.port, tick)};
  }
  return std::nullopt;
}

void Ports::handle(const CallbackDone& done) {
  if (done.callback.role == CallbackId::actuator) {
    Sink& sink = actuators_[done.callback.number];
    sink.is_busy = false;
    sink.deliveries.pop_front();
    if (!done.failure.empty()) sink.deliveries.clear();
    return;
  }
  Source& source = sensors_[done.callback.number];
  source.is_busy = false;
  source.has_ended = done.reading == Reading::ended;
  if (const std::shared_ptr<FrameRun> run = std::exchange(source.reading, nullptr)) {
    source.queue.push(*run);
    source.answers.insert(source.answers.end(), run->count, Reading::data);
    source.next += run->count;
    return;
  }
  if (source.next++ != reset_tick && !source.has_ended) source.answers.push_back(done.reading);
  if (origin_ && source.next == 0) {
    source.answers.push_back(Reading::no_data);
    ++source.next;
  }
}

}  // namespace pinion::actors
