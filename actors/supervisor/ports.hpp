// Decides when sensors and actuators are called, and adds their transfers to batches.
//
// Tick n consists of the calls that belong to reaching time n. The reset hooks are tick -1, and
// draining the pipelined actuators is the tick after the last time. A call starts only when all
// calls of earlier ticks have returned, so a control loop through the host has a fixed delay. The
// device is not bound by that rule: it works ahead as far as frames and slots allow.
// If all ports are sensors that read ahead, a call reads many frames, and many ticks pass at once.
#pragma once

#include <deque>
#include <optional>

#include "actors/base/protocol.hpp"
#include "actors/supervisor/frame_queue.hpp"
#include "actors/supervisor/request_check.hpp"

namespace pinion::actors {

class Ports {
 public:
  enum class Readiness : std::uint8_t { waiting, ready, ended };

  explicit Ports(const optimizer::KernelCircuit& circuit);
  /// Switches to another plan of the same circuit, which has the same ports.
  void set_plan(const optimizer::KernelCircuit& circuit) { circuit_ = &circuit; }

  bool is_empty() const { return sensors_.empty() && actuators_.empty(); }
  /// Returns whether no call is running and no delivery is outstanding.
  bool is_idle() const;
  /// Starts again from the reset hooks, which run once the batch that is being filled has
  /// completed. The ports must be idle. If `start` is given, its time counts as time 0 in this
  /// class, and no sensor or actuator fires for that time.
  void restart(const RestorePoint* start);
  /// Returns how many frames the field's sensor has given, or 0 if the field has no sensor.
  std::int64_t position_of(std::uint32_t field) const;
  std::vector<SensorProgress> sensor_progress() const;
  /// Stops calling sensors after a failure. Unless `has_device`, it also drops the deliveries whose
  /// values the device had not yet produced.
  void halt(bool has_device);

  /// Returns whether all ports are sensors that read ahead, or there are none.
  bool allow_blocks() const {
    return is_empty() || (!sensors_.empty() && !sensors_[0].port.rings.empty());
  }
  /// Requests the sensors' frames for the next time, or for up to `steps` times if they read ahead.
  /// Returns whether the next time can be reached.
  Readiness request_next(std::int64_t steps);
  /// Cancels the request of `request_next`. Frames that have already been read are kept.
  void cancel_next() { wanted_times_ = 0; }
  /// Advances to the next time, and adds its commands to `batch`, in this order: the downloads for
  /// pipelined actuators, the uploads of frames, `after_uploads`, and the other downloads.
  void add_tick(Batch& batch, const Batch& after_uploads);
  /// If `allow_blocks`, returns how many steps can be taken with the frames that have been read.
  std::int64_t steps_read_ahead() const;
  /// If `allow_blocks`, advances by some steps, and adds the uploads that must come before them.
  void add_frames(Batch& batch, std::int64_t steps);
  /// Adds the downloads of the values that pipelined actuators have not yet received. No further
  /// time follows.
  void add_drain(Batch& batch);
  bool has_ended() const { return tick_ > time_; }

  /// Returns the latest tick that has been added to a batch.
  std::int64_t tick() const { return tick_; }
  /// Records that the device has finished all batches up to the one with this tick.
  void mark_completed(std::int64_t tick) { completed_tick_ = tick; }
  /// Returns whether the actuators have returned from all calls up to this tick.
  bool has_delivered(std::int64_t tick) const;
  /// Returns whether the sensors have returned from all calls that will be made up to this tick.
  bool has_read(std::int64_t tick) const;

  std::optional<RunCallback> next_call();
  void handle(const CallbackDone& done);

 private:
  static constexpr std::int64_t reset_tick = -1;

  struct Source {
    optimizer::Port port;
    /// The time that the sensor is being asked for, or will be asked for next.
    std::int64_t next = reset_tick;
    /// The sensor's answers that no batch has used yet, starting with that for the next time.
    std::deque<Reading> answers{};
    bool has_ended = false;
    std::int64_t position = 0;
    bool is_busy = false;
    /// For a sensor that reads ahead, the frames of `answers` and those of the call in progress.
    FrameQueue queue{};
    std::shared_ptr<FrameRun> reading{};

    std::int64_t tick() const;
  };

  struct Delivery {
    std::int64_t tick;
    std::int64_t time;
  };

  struct Sink {
    optimizer::Port port;
    /// The outstanding deliveries. While the actuator is busy, it is handling the first.
    std::deque<Delivery> deliveries{};
    bool is_busy = false;
  };

  std::int64_t slots_of(const optimizer::Port& port) const;
  std::int64_t absolute_time(std::int64_t time) const { return origin_.value_or(0) + time; }
  std::size_t slot_for(const optimizer::Port& port, std::int64_t tick) const;
  bool may_start(std::int64_t tick) const;
  bool may_read(const Source& source) const;
  RunCallback start_reading(std::size_t sensor);
  void add_delivery(Sink& sink, std::uint32_t field, std::int64_t time, Batch& batch);

  const optimizer::KernelCircuit* circuit_;
  std::vector<Source> sensors_;
  std::vector<Sink> actuators_;
  /// The time of the checkpoint that was restored, if one was.
  std::optional<std::int64_t> origin_;
  std::int64_t time_ = reset_tick;
  std::int64_t tick_ = reset_tick;
  std::int64_t completed_tick_ = reset_tick - 1;
  /// How many of the times after `time_` have been requested.
  std::int64_t wanted_times_ = 0;
  bool is_halted_ = true;
};

}  // namespace pinion::actors
