// The requests that a simulation takes, and its replies.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <pinion/array.hpp>
#include <pinion/checkpoint.hpp>
#include <pinion/stored_array.hpp>
#include <string>
#include <vector>

namespace pinion {

/// Asks for a field at each time that is a multiple of `every`.
struct Recording {
  std::string field;
  std::int64_t every = 1;
};

/// New values for a box within a state or sensor.
struct Patch {
  std::string field;
  /// The box's first point.
  Shape origin;
  /// Indexed [axes of the box..., tensor axes...].
  Array values;
};

/// A strided box of a field's points, which are selected on the device. Along each axis it has
/// `counts` points, `strides` apart.
struct Window {
  std::string field;
  Shape origin;
  Shape counts;
  Shape strides;
};

/// Returns the window with all points of `count` rows, from the row `first` on. A row is a position
/// along the first axis.
Window window_on_rows(const FieldInfo& field, std::int64_t first, std::int64_t count);

/// Everything that can be asked of a simulation in one round trip. The members up to `run` take
/// effect in the order in which they are declared.
struct Request {
  std::map<std::string, Array> sets{};
  bool reset = false;
  /// A checkpoint to reset to, instead of time 0. Values in `sets` override its params.
  std::shared_ptr<const Checkpoint> restore{};
  std::map<std::string, Array> writes{};
  std::vector<Patch> patches{};
  std::int64_t steps = 0;
  /// The fields to sample at the times that this request's steps reach.
  std::vector<Recording> recordings{};
  std::vector<std::string> reads{};
  std::vector<Window> windows{};
  bool checkpoint = false;
  /// Whether to keep stepping in the background afterwards.
  bool run = false;

  /// Like `writes`, and taking effect with them, but straight from where the values lie.
  std::map<std::string, StoredArray> copies{};
  /// Like `reads`, and taking effect with them, but the values stay on the device.
  std::vector<std::string> keeps{};
  /// Moves the clock, to at most 2^62, with the writes, and leaves all states as they are. The
  /// circuit must have no connected sensor and no actuator.
  std::optional<std::int64_t> time{};
  /// A number of the sender's choice, by which a supervisor's `Cancel` message names the request.
  /// `Simulation` ignores it, since there a request is cancelled through its `Future`.
  std::uint64_t id = 0;
};

struct Sample {
  std::int64_t time = 0;
  Array value{};
};

/// Why a simulation has stopped, and needs a reset.
struct SimulationFailure {
  /// The last time that the device reached.
  std::int64_t time = 0;
  std::string reason{};
  /// The worker's address, if the failure is the loss of a worker.
  std::string lost_worker{};
};

struct Reply {
  /// The time reached, at which the reads were made.
  std::int64_t time = 0;
  /// For each recording, its samples.
  std::vector<std::vector<Sample>> recordings{};
  std::vector<Array> reads{};
  std::vector<Array> windows{};
  /// Whether a sensor has ended, and so prevented a step, since the last reset.
  bool has_ended = false;
  /// Null unless the request asked for a checkpoint.
  std::shared_ptr<Checkpoint> checkpoint{};
  std::vector<StoredArray> kept{};
  /// The steps that this request has taken.
  std::int64_t steps = 0;
  /// Whether a cancellation or a stop has cut the request short. It has made its reads even so.
  bool is_cancelled = false;
  /// Is set only in the delivery that tells a subscriber actor of a failure, which has no samples.
  std::optional<SimulationFailure> failure{};
};

struct Status {
  /// The time that the device has reached.
  std::int64_t time = 0;
  /// Whether the simulation is stepping in the background.
  bool is_running = false;
  bool has_ended = false;
  /// The error after which the simulation needs a reset, or empty if there is none.
  std::string failure{};
  /// The worker's address, if the failure is the loss of a worker.
  std::string lost_worker{};

  /// The device's name. With several devices, their names are joined by " + ", and `device_bytes`
  /// is their sum.
  std::string device{};
  std::vector<std::string> devices{};
  Precision precision = Precision::f32;
  std::int64_t device_bytes = 0;
  /// The number of kernels in one pass through the feedback loop. Such a pass computes
  /// `steps_per_launch` steps. Both describe the passes that have taken most of the steps so far,
  /// and before the first step, those that are planned.
  std::int64_t kernels = 0;
  std::int64_t steps_per_launch = 1;

  // The next members are totals since the simulation was launched.
  std::int64_t steps = 0;
  /// Only the launches of stepping kernels are counted.
  std::int64_t launches = 0;
  double build_seconds = 0;
  double stepping_seconds = 0;

  /// Whether work is waiting for its kernels to be built.
  bool is_building = false;
  /// Whether a request for steps has yet to be answered.
  bool is_stepping = false;
};

}  // namespace pinion
