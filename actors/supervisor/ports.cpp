#include "actors/supervisor/ports.hpp"

#include <algorithm>

#include "core/support/arithmetic.hpp"

namespace pinion::actors {

using optimizer::Port;

Ports::Ports(const optimizer::KernelCircuit& circuit) : circuit_(&circuit) {
  for (const Port& port : circuit.sensors) sensors_.push_back({port});
  for (const Port& port : circuit.actuators) actuators_.push_back({port});
}

std::int64_t Ports::Source::round() const {
  return port.is_pipelined && next > 0 ? next - 1 : next;
}

std::int64_t Ports::slots_of(const Port& port) const {
  return circuit_->channels[port.channel].slots;
}

std::size_t Ports::slot_for(const Port& port, std::int64_t round) const {
  return floor_mod(true_time(round), slots_of(port));
}

bool Ports::is_quiet() const {
  return std::ranges::none_of(sensors_, &Source::is_busy) && has_delivered(round_);
}

std::int64_t Ports::position_of(std::uint32_t field) const {
  const auto found =
      std::ranges::find(sensors_, field, [](const Source& one) { return one.port.field; });
  return found != sensors_.end() ? found->position : 0;
}

void Ports::restart(const Resumption* start) {
  origin_ = start != nullptr ? std::optional(start->time) : std::nullopt;
  for (std::size_t k = 0; k < sensors_.size(); ++k)
    sensors_[k] = {.port = sensors_[k].port,
                   .position = start != nullptr ? start->positions[k] : 0};
  for (Sink& sink : actuators_) sink = {sink.port, {{hooks, hooks}}};
  time_ = round_ = hooks;
  landed_ = hooks - 1;
  is_next_wanted_ = is_halted_ = false;
}

void Ports::halt(bool has_device) {
  is_halted_ = true;
  for (Sink& sink : actuators_) {
    if (!has_device) std::erase_if(sink.owed, [&](Delivery one) { return one.round > landed_; });
  }
}

Ports::Readiness Ports::ask_for_next() {
  if (has_ended()) return Readiness::ended;
  is_next_wanted_ = true;
  const auto is_spent = [](const Source& one) { return one.has_ended && one.answers.empty(); };
  const auto has_room = [&](const Sink& one) { return std::ssize(one.owed) < slots_of(one.port); };
  if (!std::ranges::all_of(actuators_, has_room)) return Readiness::waiting;
  // Time 0 exists even without a frame.
  if (time_ >= 0 && std::ranges::any_of(sensors_, is_spent)) return Readiness::ended;
  const auto has_answered = [](const Source& one) { return one.has_ended || !one.answers.empty(); };
  return std::ranges::all_of(sensors_, has_answered) ? Readiness::ready : Readiness::waiting;
}

void Ports::add_arrival(Batch& batch, const Batch& then) {
  round_ = ++time_;
  is_next_wanted_ = false;
  // These need no frame, so their downloads can overlap the uploads.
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
  batch.insert(batch.end(), then.begin(), then.end());
  for (Sink& sink : actuators_) {
    if (!sink.port.is_pipelined) add_delivery(sink, sink.port.carried, time_, batch);
  }
}

void Ports::add_drain(Batch& batch) {
  round_ = time_ + 1;
  is_next_wanted_ = false;
  for (Sink& sink : actuators_) {
    if (sink.port.is_pipelined) add_delivery(sink, sink.port.field, time_, batch);
  }
}

void Ports::add_delivery(Sink& sink, std::uint32_t field, std::int64_t time, Batch& batch) {
  if (origin_ && round_ == 0) return;
  const optimizer::NamedField& carried = circuit_->fields[field];
  if (carried.observe) batch.emplace_back(RunPhase{*carried.observe, true_time(time_)});
  batch.emplace_back(Transfer{sink.port.channel, slot_for(sink.port, round_), carried.planes});
  sink.owed.push_back({round_, time});
}

bool Ports::has_delivered(std::int64_t round) const {
  return std::ranges::all_of(actuators_, [&](const Sink& sink) {
    return sink.owed.empty() || sink.owed.front().round > round;
  });
}

bool Ports::has_read(std::int64_t round) const {
  return is_halted_ || std::ranges::all_of(sensors_, [&](const Source& source) {
           return source.has_ended || source.round() > std::min(round, time_);
         });
}

bool Ports::may_start(std::int64_t round) const {
  return landed_ >= hooks && has_delivered(round - 1) && has_read(round - 1);
}

bool Ports::may_read(const Source& source) const {
  if (source.is_busy || source.has_ended || is_halted_) return false;
  const bool is_early = source.port.is_pipelined && time_ >= 0;
  const bool is_wanted = source.next <= time_ + (is_next_wanted_ || is_early ? 1 : 0);
  const bool is_slot_free = source.next - slots_of(source.port) <= landed_;
  return is_wanted && is_slot_free && may_start(source.round());
}

std::optional<CallHost> Ports::next_call() {
  for (std::size_t k = 0; k < sensors_.size(); ++k) {
    Source& source = sensors_[k];
    if (!may_read(source)) continue;
    source.is_busy = true;
    return CallHost{{HostId::sensor, k},
                    source.next == hooks,
                    true_time(source.next),
                    slot_for(source.port, source.next),
                    origin_ ? std::optional(source.position) : std::nullopt};
  }
  for (std::size_t k = 0; k < actuators_.size(); ++k) {
    Sink& sink = actuators_[k];
    if (sink.is_busy || sink.owed.empty()) continue;
    const auto [round, time] = sink.owed.front();
    if (round > landed_ || !may_start(round)) continue;
    sink.is_busy = true;
    return CallHost{
        {HostId::actuator, k}, round == hooks, true_time(time), slot_for(sink.port, round)};
  }
  return std::nullopt;
}

void Ports::handle(const HostDone& done) {
  if (done.host.role == HostId::actuator) {
    Sink& sink = actuators_[done.host.number];
    sink.is_busy = false;
    sink.owed.pop_front();
    if (!done.failure.empty()) sink.owed.clear();
    return;
  }
  Source& source = sensors_[done.host.number];
  source.is_busy = false;
  source.has_ended = done.reading == Reading::ended;
  if (source.next++ != hooks && !source.has_ended) source.answers.push_back(done.reading);
  if (origin_ && source.next == 0) {
    source.answers.push_back(Reading::no_data);
    ++source.next;
  }
}

}  // namespace pinion::actors
