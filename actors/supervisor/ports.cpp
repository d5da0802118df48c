#include "actors/supervisor/ports.hpp"

#include <algorithm>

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

void Ports::restart(const RestorePoint* start) {
  origin_ = start != nullptr ? std::optional(start->time) : std::nullopt;
  for (std::size_t k = 0; k < sensors_.size(); ++k)
    sensors_[k] = {.port = sensors_[k].port,
                   .position = start != nullptr ? start->positions[k] : 0};
  for (Sink& sink : actuators_) sink = {sink.port, {{reset_tick, reset_tick}}};
  time_ = tick_ = reset_tick;
  completed_tick_ = reset_tick - 1;
  is_next_wanted_ = is_halted_ = false;
}

void Ports::halt(bool has_device) {
  is_halted_ = true;
  for (Sink& sink : actuators_) {
    if (!has_device)
      std::erase_if(sink.deliveries, [&](Delivery one) { return one.tick > completed_tick_; });
  }
}

Ports::Readiness Ports::request_next() {
  if (has_ended()) return Readiness::ended;
  is_next_wanted_ = true;
  const auto is_exhausted = [](const Source& one) { return one.has_ended && one.answers.empty(); };
  const auto has_room = [&](const Sink& one) {
    return std::ssize(one.deliveries) < slots_of(one.port);
  };
  if (!std::ranges::all_of(actuators_, has_room)) return Readiness::waiting;
  // Time 0 is reached even if a sensor has no frame for it.
  if (time_ >= 0 && std::ranges::any_of(sensors_, is_exhausted)) return Readiness::ended;
  const auto has_answered = [](const Source& one) { return one.has_ended || !one.answers.empty(); };
  return std::ranges::all_of(sensors_, has_answered) ? Readiness::ready : Readiness::waiting;
}

void Ports::add_tick(Batch& batch, const Batch& after_uploads) {
  tick_ = ++time_;
  is_next_wanted_ = false;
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

void Ports::add_drain(Batch& batch) {
  tick_ = time_ + 1;
  is_next_wanted_ = false;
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
  const bool is_wanted = source.next <= time_ + (is_next_wanted_ || is_early ? 1 : 0);
  const bool is_slot_free = source.next - slots_of(source.port) <= completed_tick_;
  return is_wanted && is_slot_free && may_start(source.tick());
}

std::optional<RunCallback> Ports::next_call() {
  for (std::size_t k = 0; k < sensors_.size(); ++k) {
    Source& source = sensors_[k];
    if (!may_read(source)) continue;
    source.is_busy = true;
    return RunCallback{{CallbackId::sensor, k},
                       source.next == reset_tick,
                       absolute_time(source.next),
                       slot_for(source.port, source.next),
                       origin_ ? std::optional(source.position) : std::nullopt};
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
  if (source.next++ != reset_tick && !source.has_ended) source.answers.push_back(done.reading);
  if (origin_ && source.next == 0) {
    source.answers.push_back(Reading::no_data);
    ++source.next;
  }
}

}  // namespace pinion::actors
