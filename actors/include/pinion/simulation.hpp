#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <pinion/circuit.hpp>
#include <pinion/circuit_graph.hpp>
#include <pinion/config.hpp>
#include <pinion/future.hpp>
#include <pinion/gradient.hpp>
#include <pinion/profile.hpp>
#include <pinion/request.hpp>
#include <string>
#include <vector>

namespace pinion {

namespace actors {
class SupervisorLink;
}

/// Receives samples of fields as the simulation reaches their times, whichever caller steps it.
struct Subscriber {
  std::vector<Recording> recordings{};
  /// Gets the samples in order, possibly those of several times in one call. A slow function holds
  /// the run back.
  std::function<void(const Reply&)> receive{};
  /// Gives the function a thread of its own, whatever the switches say. Set it if the function
  /// waits, for example for a disk.
  bool own_thread = false;
  /// Is called once for each failure of the simulation, after the last samples before it. A
  /// subscriber that has this function needs no recordings.
  std::function<void(const SimulationFailure&)> on_failure{};
};

/// Says where a simulation is to run. Each member means the same as the switch of that name.
struct Placement {
  std::vector<unsigned> devices{};
  std::vector<std::string> workers{};
  Partition partition = Partition::automatic;
};

/// Keeps a subscriber registered until this object is cancelled or destroyed.
class [[nodiscard]] Subscription {
 public:
  Subscription() = default;
  Subscription(Subscription&&) = default;
  Subscription& operator=(Subscription&&) = default;

  /// Ends the subscription, so that no further delivery starts. It waits for a delivery in
  /// progress, unless it is called from a callback.
  void cancel() { registration_.reset(); }

 private:
  friend class Simulation;
  std::shared_ptr<void> registration_;
};

/// A running circuit. Any thread may call it. Steps, sets, writes and resets take effect in the
/// order in which they are sent. A read waits for the earlier requests of its own thread, but not
/// for those of other threads. A callback may use only the calls that return a `Future`.
///
/// Copies refer to one simulation, which ends with the last of them; no callback runs after that. A
/// simulation may outlive its `Runtime`.
class Simulation {
 public:
  /// Sends a request. Most other methods wrap this one. A request that is refused changes nothing.
  Future<Reply> submit(Request request) const;

  /// Takes `count` steps, and returns the time reached once the callbacks for that time have
  /// returned. It takes fewer steps if `stop` is called, its future is cancelled or a sensor ends.
  std::int64_t step(std::int64_t count = 1) const;
  Future<std::int64_t> step_async(std::int64_t count = 1) const;
  /// Starts stepping in the background, until `stop`, `reset`, a failure or the end of a sensor.
  /// Other requests are served between its batches.
  void run() const;
  Future<void> run_async() const;
  /// Takes `count` steps as a background run, and returns the time at which that ends. Unlike
  /// `step`, it lets later sets and writes take effect between its batches.
  std::int64_t run_for(std::int64_t count) const;
  Future<std::int64_t> run_for_async(std::int64_t count) const;
  /// Waits for the background run, if there is one, to end. Returns the time reached.
  std::int64_t wait() const;
  Future<std::int64_t> wait_async() const;
  /// Ends the run, cancels all pending steps, and returns the time reached.
  std::int64_t stop() const;
  Future<std::int64_t> stop_async() const;
  /// Returns to time 0, with initial values computed from the current params.
  void reset() const;
  Future<void> reset_async() const;

  /// Returns the params, states and sensors at the present time. Like a read, it works during a
  /// run.
  Checkpoint checkpoint() const;
  Future<Checkpoint> checkpoint_async() const;
  /// Returns a checkpoint for `save_checkpoint` whose states of 64 MiB and more stay on the
  /// devices, and are fetched through `read_rows`. Nothing may step or write until it is saved. The
  /// checkpoint keeps the simulation alive.
  Checkpoint checkpoint_in_place() const;

  /// Resets to a checkpoint's time and values. Sensors and actuators have already fired for that
  /// time, so they continue with the next.
  void restore(Checkpoint checkpoint) const;
  Future<void> restore_async(Checkpoint checkpoint) const;

  /// Moves the simulation to other devices, after the steps that were sent earlier. A background
  /// run pauses, and callbacks are unaffected. If this throws, the simulation stays where it was. A
  /// simulation that has failed can move too, and then still needs a reset or a restore.
  void move_to(const Placement& placement) const;

  /// Returns the 0-D field `loss` as it would be after `steps` more steps, and its gradient with
  /// respect to some params, states and sensors. The simulation stays as it is. At time 0, the
  /// fields that have not been written take their initial values from the present params, and the
  /// gradient includes that effect. `stop` ends the work with a `Stopped`.
  Gradient gradient(std::int64_t steps, const std::string& loss,
                    const std::vector<std::string>& wrt, const GradientOptions& options = {}) const;

  /// Changes a param.
  void set(const std::string& name, Array value) const;
  Future<void> set_async(const std::string& name, Array value) const;
  /// Replaces the value of a state or sensor.
  void write(const std::string& name, Array value) const;
  Future<void> write_async(const std::string& name, Array value) const;
  /// Returns the value of a state, param, sensor or probe.
  Array read(const std::string& name) const;
  Future<Array> read_async(const std::string& name) const;
  /// Returns the values of several fields, all from the same time.
  std::vector<Array> read_many(std::vector<std::string> names) const;
  Future<std::vector<Array>> read_many_async(std::vector<std::string> names) const;

  /// Passes a field to `receive` at each multiple of `every`, including the present time. To be
  /// told of failures too, subscribe with a `Subscriber`.
  Subscription subscribe(const std::string& field, std::int64_t every,
                         std::function<void(const Sample&)> receive) const;
  Future<Subscription> subscribe_async(const std::string& field, std::int64_t every,
                                       std::function<void(const Sample&)> receive) const;
  Subscription subscribe(Subscriber subscriber) const;
  Future<Subscription> subscribe_async(Subscriber subscriber) const;

  std::int64_t time() const;
  Future<std::int64_t> time_async() const;
  Status status() const;
  Future<Status> status_async() const;
  /// Returns the build times so far, and the kernels' times if a switch asks for a profile or a
  /// trace. It never waits.
  Profile profile() const;

  /// Returns the fields that can be read.
  const std::vector<FieldInfo>& fields() const;
  /// Returns the circuit's axes and clock, and what the numbers of each field mean.
  Metadata metadata() const;
  CircuitGraph graph() const;

 private:
  friend class actors::SupervisorLink;
  explicit Simulation(std::shared_ptr<actors::SupervisorLink> link) : link_(std::move(link)) {}

  std::shared_ptr<actors::SupervisorLink> link_;
};

}  // namespace pinion
