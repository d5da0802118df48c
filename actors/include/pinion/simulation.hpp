#pragma once

#include <cstdint>
#include <future>
#include <map>
#include <memory>
#include <pinion/array.hpp>
#include <pinion/circuit.hpp>
#include <string>
#include <vector>

namespace pinion {

namespace actors {
class SupervisorLink;
}

/// Asks for a field at each multiple of `every` that the steps of a request arrive at.
struct Recording {
  std::string field;
  std::int64_t every = 1;
};

/// All that can be asked of a simulation in one round trip. Its parts take effect in this order.
struct Request {
  std::map<std::string, Array> sets{};
  bool reset = false;
  std::map<std::string, Array> writes{};
  std::int64_t steps = 0;
  std::vector<Recording> recordings{};
  std::vector<std::string> reads{};
};

struct Sample {
  std::int64_t time = 0;
  Array value{};
};

struct Reply {
  /// The time reached, at which the reads were made.
  std::int64_t time = 0;
  /// For each of the request's recordings, its samples.
  std::vector<std::vector<Sample>> recordings{};
  std::vector<Array> reads{};
};

struct Status {
  /// The time that the device has reached.
  std::int64_t time = 0;
  std::string device{};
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

/// A running circuit. Any thread may call it. Steps, sets, writes and resets take effect in the
/// order sent. A read waits for the earlier requests of its own thread, but not for those of
/// others.
///
/// Copies share one simulation, which ends with the last of them. It may outlive its `Runtime`.
class Simulation {
 public:
  /// The call that the others wrap. A request that is refused changes nothing.
  std::future<Reply> submit(Request request) const;

  /// Returns the time reached, which is earlier than asked for if `stop` intervenes.
  std::int64_t step(std::int64_t count = 1) const;
  std::future<std::int64_t> step_async(std::int64_t count = 1) const;
  /// Cancels all pending steps, and returns the time reached.
  std::int64_t stop() const;
  /// Returns to time 0, with initial values computed from the current params.
  void reset() const;

  /// Changes a param.
  void set(const std::string& name, Array value) const;
  /// Replaces the value of a state or sensor.
  void write(const std::string& name, Array value) const;
  /// The value of a state, param, sensor or probe.
  Array read(const std::string& name) const;

  std::int64_t time() const { return status().time; }
  Status status() const;
  /// What can be read.
  const std::vector<FieldInfo>& fields() const;

 private:
  friend class Runtime;
  explicit Simulation(std::shared_ptr<const actors::SupervisorLink> link)
      : link_(std::move(link)) {}

  std::shared_ptr<const actors::SupervisorLink> link_;
};

}  // namespace pinion
