// The gradient of a loss through a run. docs/reference/gradients.md has the rules.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <pinion/array.hpp>
#include <stop_token>
#include <string>

namespace pinion {

struct GradientOptions {
  /// The most bytes for snapshots, in place of the switch `gradient-memory`.
  std::optional<std::int64_t> memory{};
  /// Ends the work soon, with a `Stopped`.
  std::stop_token stop{};
  /// Is called on the caller's thread, about ten times a second, with the steps that have been
  /// taken forward or backward and the number of all such steps.
  std::function<void(std::int64_t done, std::int64_t total)> on_progress{};
};

/// How a gradient was computed.
struct GradientReport {
  /// The most states that were held at once, and the memory that they took in all.
  std::int64_t snapshots = 0;
  std::int64_t snapshot_bytes = 0;
  /// A bound on the device's memory in use, including the snapshots.
  std::int64_t device_bytes = 0;
  /// The steps forward that were taken again to make snapshots.
  std::int64_t recomputed_steps = 0;
  /// The steps that one pass goes back over. It computes their states again as it goes.
  std::int64_t steps_per_block = 1;
  double build_seconds = 0;
  /// The time that the rest took.
  double seconds = 0;
};

struct Gradient {
  /// The time at which the loss was taken.
  std::int64_t time = 0;
  /// The loss. In an ensemble it has a number for each member, and the gradients are of their sum.
  Array loss{};
  /// By name, each in the shape of its field. That of a connected sensor has a first axis of times.
  std::map<std::string, Array> wrt{};
  GradientReport report{};
};

/// Work has ended early because its caller asked for that.
class Stopped : public Error {
 public:
  using Error::Error;
};

}  // namespace pinion
