// When sensors and actuators are called, and what crosses for them.
//
// The calls that belong to arriving at time n form round n; reset hooks are round -1, and draining
// is one round past the last time. A call starts only when all earlier rounds have returned, so a
// loop that closes through the host has a fixed delay. The device is not held to that: it works
// ahead as far as frames and slots allow.
#pragma once

#include <deque>
#include <optional>

#include "actors/base/protocol.hpp"
#include "actors/supervisor/request_check.hpp"

namespace pinion::actors {

class Ports {
 public:
  enum class Readiness : std::uint8_t { waiting, ready, ended };

  explicit Ports(const optimizer::KernelCircuit& circuit);
  /// Another plan of the same circuit, which has the same ports.
  void set_plan(const optimizer::KernelCircuit& circuit) { circuit_ = &circuit; }

  bool is_empty() const { return sensors_.empty() && actuators_.empty(); }
  /// Whether no call is running or owed.
  bool is_idle() const;
  /// Starts again, once the batch that is being filled has landed. It must be quiet.
  /// With `start`, its time counts as time 0 here, and nothing fires for it.
  void restart(const RestorePoint* start);
  /// The frames that a field's sensor has given, if it has one.
  std::int64_t position_of(std::uint32_t field) const;
  /// After a failure, calls no more sensors. Without the device, what it owed is given up.
  void halt(bool has_device);

  /// Whether the next time can be arrived at. It has the sensors asked for what that takes.
  Readiness request_next();
  /// Takes that wish back. Frames that have been read are kept.
  void cancel_next() { is_next_wanted_ = false; }
  /// Moves to the next time: uploads its frames, does `then`, and downloads what the actuators get.
  void add_tick(Batch& batch, const Batch& after_uploads);
  /// Downloads what pipelined actuators have yet to get. No time follows.
  void add_drain(Batch& batch);
  bool has_ended() const { return tick_ > time_; }

  /// The latest round that batches have been filled for.
  std::int64_t tick() const { return tick_; }
  /// The device has done all up to the batch of this round.
  void mark_completed(std::int64_t tick) { completed_tick_ = tick; }
  bool has_delivered(std::int64_t tick) const;
  bool has_read(std::int64_t tick) const;

  std::optional<RunCallback> next_call();
  void handle(const CallbackDone& done);

 private:
  static constexpr std::int64_t reset_tick = -1;

  struct Source {
    optimizer::Port port;
    /// The time that it is, or will next be, asked for.
    std::int64_t next = reset_tick;
    /// From the next time on.
    std::deque<Reading> answers{};
    bool has_ended = false;
    std::int64_t position = 0;
    bool is_busy = false;

    std::int64_t tick() const;
  };

  struct Delivery {
    std::int64_t tick;
    std::int64_t time;
  };

  struct Sink {
    optimizer::Port port;
    /// The first is the one that it has, if it is busy.
    std::deque<Delivery> deliveries{};
    bool is_busy = false;
  };

  std::int64_t slots_of(const optimizer::Port& port) const;
  std::int64_t absolute_time(std::int64_t time) const { return origin_.value_or(0) + time; }
  std::size_t slot_for(const optimizer::Port& port, std::int64_t tick) const;
  bool may_start(std::int64_t tick) const;
  bool may_read(const Source& source) const;
  void add_delivery(Sink& sink, std::uint32_t field, std::int64_t time, Batch& batch);

  const optimizer::KernelCircuit* circuit_;
  std::vector<Source> sensors_;
  std::vector<Sink> actuators_;
  /// The time of the checkpoint that was restored, if one was.
  std::optional<std::int64_t> origin_;
  std::int64_t time_ = reset_tick;
  std::int64_t tick_ = reset_tick;
  std::int64_t completed_tick_ = reset_tick - 1;
  bool is_next_wanted_ = false;
  bool is_halted_ = true;
};

}  // namespace pinion::actors
