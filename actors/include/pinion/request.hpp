// What can be asked of a simulation, and its answers.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <pinion/array.hpp>
#include <pinion/checkpoint.hpp>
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

/// Some points of a field, picked on the device: along each axis, `counts` of them, `strides`
/// apart.
struct Window {
  std::string field;
  Shape origin;
  Shape counts;
  Shape strides;
};

/// All the points at `count` positions along the first axis.
Window window_on_rows(const FieldInfo& field, std::int64_t first, std::int64_t count);

/// All that can be asked of a simulation in one round trip. Its parts take effect in this order.
struct Request {
  std::map<std::string, Array> sets{};
  bool reset = false;
  /// Resets to this instead of to time 0. Its params yield to `sets`.
  std::shared_ptr<const Checkpoint> restore{};
  std::map<std::string, Array> writes{};
  std::vector<Patch> patches{};
  std::int64_t steps = 0;
  /// For the times that these steps arrive at.
  std::vector<Recording> recordings{};
  std::vector<std::string> reads{};
  std::vector<Window> windows{};
  bool checkpoint = false;
  /// Goes on stepping in the background.
  bool run = false;
};

struct Sample {
  std::int64_t time = 0;
  Array value{};
};

struct Reply {
  /// The time reached, at which the reads were made.
  std::int64_t time = 0;
  /// For each recording, its samples.
  std::vector<std::vector<Sample>> recordings{};
  std::vector<Array> reads{};
  std::vector<Array> windows{};
  /// Whether a step since the last reset could not be taken, because a sensor had ended.
  bool has_ended = false;
  /// Null unless it was asked for.
  std::shared_ptr<Checkpoint> checkpoint{};
};

struct Status {
  /// The time that the device has reached.
  std::int64_t time = 0;
  /// Whether it steps in the background.
  bool is_running = false;
  bool has_ended = false;
  /// Why it needs a reset. Empty if it does not.
  std::string failure{};
  /// The address of the worker whose loss that is, if it is one.
  std::string lost_worker{};

  /// With several, their names are joined by " + ", and `device_bytes` is their sum.
  std::string device{};
  std::vector<std::string> devices{};
  Precision precision = Precision::f32;
  std::int64_t device_bytes = 0;
  /// The kernels of one pass through the feedback loop, and the steps that such a pass computes.
  std::int64_t kernels = 0;
  std::int64_t steps_per_launch = 1;

  // Totals since the launch.
  std::int64_t steps = 0;
  /// Of the kernels that step.
  std::int64_t launches = 0;
  double build_seconds = 0;
  double stepping_seconds = 0;
};

}  // namespace pinion
